import { spawnSync } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect as connectSocket } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { clientOf, fileWith, start } from './harness.js';
import { startUpstream } from './upstream.js';

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy'].flatMap((one) => [one, one.toUpperCase()]))
    vi.stubEnv(name, undefined);
  // Every name is this machine, so no test leaves it.
  const { lookup } = dns;
  const spy = vi.spyOn(dns, 'lookup').mockImplementation((_, ...rest) => lookup('127.0.0.1', ...rest));
  return () => {
    spy.mockRestore();
    vi.unstubAllEnvs();
  };
});

async function portOf(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

const relayTo = (url) => (request, response) => {
  const onward = http.request(url, { method: request.method, headers: request.headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  pipeline(request, onward, () => {});
};

/** Whatever host it is asked for, it goes to loopback. */
async function startProxy(variable, upstream) {
  const asked = [];
  const server = http.createServer(relayTo(upstream.url));
  server.on('request', ({ url }) => asked.push(url));
  server.on('connect', ({ url }, socket) => {
    asked.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connectSocket(Number(url.split(':')[1]), '127.0.0.1'), socket, () => {});
  });
  vi.stubEnv(variable, `http://127.0.0.1:${await portOf(server)}`);
  return asked;
}

async function ping(upstream) {
  const { url, logs } = await start({ upstream });
  return [(await clientOf(url).ask('ping')).status, logs.at(-1)?.message];
}

test('HTTP_PROXY is used, but not for NO_PROXY and never for loopback', async () => {
  const upstream = await startUpstream();
  const asked = await startProxy('HTTP_PROXY', upstream);
  vi.stubEnv('NO_PROXY', '.inside.test');
  const at = (host) => upstream.url.replace('127.0.0.1', host);
  for (const host of ['127.0.0.1', 'localhost', 'mcp.inside.test', 'mcp.test'])
    expect((await ping({ url: at(host) }))[0]).toBe(200);
  expect(asked).toEqual([at('mcp.test')]);
});

test.skipIf(spawnSync('openssl', ['version']).status !== 0)(
  'a private CA and a client certificate work, also through HTTPS_PROXY',
  async () => {
    const folder = dirname(fileWith(''));
    const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const flags =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mcp.test -addext subjectAltName=DNS:mcp.test';
    spawnSync('openssl', [...flags.split(' '), '-out', cert, '-keyout', key]);
    const upstream = await startUpstream();
    const pems = { cert: readFileSync(cert), key: readFileSync(key), ca: readFileSync(cert) };
    const host = `mcp.test:${await portOf(https.createServer({ ...pems, requestCert: true }, relayTo(upstream.url)))}`;
    const url = `https://${host}/mcp`;

    expect(await ping({ url })).toEqual([502, expect.stringContaining('upstream.tls.ca')]);
    expect((await ping({ url, tls: { ca: cert } }))[0]).toBe(502);
    expect((await ping({ url, tls: { ca: cert, cert, key } }))[0]).toBe(200);
    const asked = await startProxy('HTTPS_PROXY', upstream);
    expect([(await ping({ url, tls: { ca: cert, cert, key } }))[0], asked]).toEqual([200, [host]]);
  },
);
