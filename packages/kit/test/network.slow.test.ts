import { execFileSync, spawnSync } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { brotliCompressSync, createGzip, constants as flush, gzipSync } from 'node:zlib';
import { overNetwork } from '@mcp-exposure/probe';
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startFaulty } from '../../../fixtures/src/faulty/index.js';
import { check } from '../src/index.js';
import { planOf, project, root, twoCallers } from './project.js';

const shop = await startFaulty();
afterAll(shop.close);

const only = 'listing/expectations';
const seen = ({ principals, matrix }) => [principals.map(({ name }) => name), matrix];
const direct = await check(twoCallers(shop.url), { only });

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy'])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, '');
  // Every name is this machine, so no test leaves it.
  const { lookup } = dns;
  vi.spyOn(dns, 'lookup').mockImplementation((_name, ...rest) => lookup('127.0.0.1', ...rest));
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function portOf(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

function toShop(
  request,
  response,
  headers = {},
  deliver = (answer) => pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
) {
  const options = { method: request.method, headers: { ...request.headers, host: new URL(shop.url).host, ...headers } };
  request.pipe(http.request(shop.url, options, deliver).on('error', () => response.destroy()));
}

const get = async (url) =>
  (await overNetwork({ method: 'GET', url, headers: {}, signal: new AbortController().signal })).status;

/** A forward proxy that reaches loopback only, and wants `login` if there is one. */
async function proxy(login?) {
  const asked = [];
  const admits = ({ headers }) => !login || headers['proxy-authorization'] === `Basic ${btoa(login)}`;
  const server = http.createServer((request, response) => {
    asked.push(request.url);
    if (!admits(request)) response.writeHead(407).end();
    else if (request.url.endsWith('/mcp')) toShop(request, response);
    else response.end('{"access_token":"admin-token"}');
  });
  server.on('connect', (request, socket) => {
    asked.push(request.url);
    if (!admits(request)) return socket.end('HTTP/1.1 407 Login\r\n\r\n');
    if (request.url.startsWith('blocked')) return socket.end('HTTP/1.1 403 No\r\n\r\n');
    const onward = connect(Number(request.url.split(':')[1]), '127.0.0.1', () =>
      socket.write('HTTP/1.1 200 OK\r\n\r\n'),
    );
    pipeline(socket, onward, socket, () => {});
  });
  return { asked, server, host: `127.0.0.1:${await portOf(server)}` };
}

describe('a compressed answer', () => {
  test.each([
    ['gzip', gzipSync],
    ['br', brotliCompressSync],
  ])('is read: %s', async (coding, compress) => {
    const front = http.createServer((request, response) =>
      toShop(request, response, {}, async (answer) => {
        const { 'content-length': _, ...headers } = answer.headers;
        const body = Buffer.concat(await answer.toArray().catch(() => []));
        response.writeHead(answer.statusCode, { ...headers, 'content-encoding': coding });
        response.end(body.length > 0 ? compress(body) : undefined);
      }),
    );
    const url = `http://127.0.0.1:${await portOf(front)}/mcp`;
    expect(seen(await check(twoCallers(url), { only }))).toEqual(seen(direct));
    const relay = async (request) =>
      fetch(url, { method: request.method, headers: request.headers, body: (await request.text()) || undefined });
    expect(seen(await check({ ...twoCallers(url), fetch: relay }, { only }))).toEqual(seen(direct));
  });

  test('gives each event as it comes', async () => {
    const front = http.createServer((_request, response) => {
      const gzip = createGzip({ flush: flush.Z_SYNC_FLUSH });
      gzip.pipe(response.writeHead(200, { 'content-encoding': 'gzip' }));
      gzip.write('data: 1\n\n');
    });
    const request = { method: 'GET', url: `http://127.0.0.1:${await portOf(front)}`, headers: {} };
    const { body } = await overNetwork({ ...request, signal: new AbortController().signal });
    expect(`${await once(body, 'data')}`).toBe('data: 1\n\n');
    body.destroy();
  });

  test('counts against the limit at its full size', async () => {
    const url = `http://127.0.0.1:${await portOf(
      http.createServer((_request, response) =>
        response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(' '.repeat(99_999))),
      ),
    )}`;
    await expect(check({ ...twoCallers(url), limits: { answerBytes: 5000 } })).rejects.toThrow('over 5000 bytes');
  });
});

describe('a proxy', () => {
  test('carries the run and the token request, and its password is in no report', async () => {
    const { asked, host } = await proxy('ci:pr0xy-pass');
    vi.stubEnv('HTTP_PROXY', `ci:pr0xy-pass@${host}`);
    const config = twoCallers('http://shop.test/mcp');
    config.principals.admin = { oauth: { tokenUrl: 'http://auth.test/token', clientId: 'a', clientSecret: 'b' } };
    const report = await check(config, { only });
    expect(seen(report)).toEqual(seen(direct));
    expect(new Set(asked)).toEqual(new Set(['http://auth.test/token', 'http://shop.test/mcp']));
    expect(JSON.stringify(report)).not.toContain('pr0xy-pass');
  });

  test('is not used for loopback, or for a host under NO_PROXY', async () => {
    const { asked, host } = await proxy();
    const port = await portOf(http.createServer((_request, response) => response.writeHead(204).end()));
    vi.stubEnv('http_proxy', `http://${host}`);
    vi.stubEnv('no_proxy', 'other.test, .inner.test');
    for (const name of ['127.0.0.1', 'localhost', 'app.localhost', 'mcp.inner.test'])
      expect(await get(`http://${name}:${port}/`)).toBe(204);
    expect(await get(`http://outer.test:${port}/`)).toBe(200);
    expect(asked).toEqual([`http://outer.test:${port}/`]);
  });

  test('that refuses, or is not there, is named', async () => {
    const { host, server } = await proxy('ci:secret');
    vi.stubEnv('HTTP_PROXY', `http://${host}`);
    for (const scheme of ['http', 'https'])
      await expect(get(`${scheme}://shop.test/`)).rejects.toThrow(`the proxy ${host} from HTTP_PROXY wants a login`);
    vi.stubEnv('HTTPS_PROXY', `http://ci:secret@${host}`);
    await expect(get('https://blocked.test/')).rejects.toThrow(
      '(HTTP 403). To go around it, add blocked.test to NO_PROXY',
    );
    server.close().closeAllConnections();
    await expect(get('https://shop.test/')).rejects.toThrow('from HTTPS_PROXY cannot be reached (ECONNREFUSED)');
    vi.stubEnv('HTTPS_PROXY', 'ftp://ci:secret@x');
    await expect(get('https://shop.test/')).rejects.toThrow(/^HTTPS_PROXY is not a proxy's URL[^@]*$/);
  });
});

const hasOpenssl = spawnSync('openssl', ['version']).status === 0;

function certificates() {
  const cwd = mkdtempSync(join(tmpdir(), 'mcp-exposure-'));
  const issue = (name, ...more) => {
    const line = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    execFileSync('openssl', [line, ...more].join(' ').split(' '), { cwd, stdio: 'ignore' });
  };
  const signed = '-CA ca.pem -CAkey ca.key';
  issue('ca', '-nodes');
  issue('server', signed, '-nodes -addext subjectAltName=DNS:shop.test');
  for (const name of ['admin', 'viewer']) issue(name, signed, '-nodes');
  issue('locked', signed, '-passout pass:open-sesame');
  const files = readdirSync(cwd).map((file) => [`certs/${file}`, readFileSync(join(cwd, file))]);
  rmSync(cwd, { recursive: true });
  return Object.fromEntries(files);
}

describe.skipIf(!hasOpenssl)('TLS (needs openssl)', () => {
  const files = hasOpenssl ? certificates() : {};
  const example = readFileSync(join(root, 'examples/kit/network.config.yaml'), 'utf8');

  /** The shop behind a private CA. With `requestCert`, a client's certificate says who it is. */
  async function secureShop(options = {}) {
    const own = { cert: files['certs/server.pem'], key: files['certs/server.key'], ca: files['certs/ca.pem'] };
    const server = https.createServer({ ...own, ...options }, (request, response) => {
      const name = request.socket.getPeerCertificate().subject?.CN;
      toShop(request, response, name && { authorization: `Bearer ${name}-token` });
    });
    return `https://shop.test:${await portOf(server)}/mcp`;
  }
  const checkWith = (config) => check(project({ ...files, 'c.yaml': config }).path('c.yaml'), { only });

  test('trusts a private CA, also through a proxy, and still tries the anonymous caller', async () => {
    const { asked, host } = await proxy();
    vi.stubEnv('HTTPS_PROXY', `http://${host}`);
    const url = await secureShop();
    expect(seen(await checkWith({ ...twoCallers(url), tls: { ca: 'certs/ca.pem' } }))).toEqual(seen(direct));
    expect(new Set(asked)).toEqual(new Set([new URL(url).host]));
  });

  test.each([
    [true, ['admin', 'viewer']],
    [false, ['admin', 'viewer', 'anonymous']],
  ])("shows each principal's own certificate; one is required: %s", async (rejectUnauthorized, names) => {
    vi.stubEnv('MCP_URL', await secureShop({ requestCert: true, rejectUnauthorized }));
    const report = await checkWith(example);
    expect(seen(report)).toEqual([names, direct.matrix]);
    expect(Object.values(report.principals[1].tls).map((file) => basename(file))).toEqual([
      'ca.pem',
      'viewer.pem',
      'viewer.key',
    ]);
  });

  test('an error says what to set, and blames no principal', async () => {
    const url = await secureShop({ requestCert: true });
    const tls = { ca: 'certs/ca.pem' };
    for (const [config, advice] of [
      [twoCallers(url), 'Set tls.ca in the config, or NODE_EXTRA_CA_CERTS'],
      [{ ...twoCallers(url), tls, limits: { retryMs: 0 } }, 'set tls.cert and tls.key'],
      [{ ...twoCallers(url.replace('shop.test', 'other.test')), tls }, 'is for another host'],
      [twoCallers(shop.url.replace('http', 'https')), 'Write the URL with http://'],
    ]) {
      const { message, name } = await checkWith(config).catch((error) => error);
      expect([name, message]).toEqual(['SetupError', expect.stringContaining(advice)]);
      expect(message).not.toContain('anonymous');
    }
  });

  test('a key must fit its certificate and its passphrase', async () => {
    const withTls = (tls) =>
      planOf(project({ ...files, 'c.json': { url: shop.url, principals: { a: { tls } } } }).path('c.json'));
    const locked = { cert: 'certs/locked.pem', key: 'certs/locked.key' };
    await expect(withTls({ cert: 'certs/admin.pem', key: 'certs/viewer.key' })).rejects.toThrow('is not the key of');
    await expect(withTls({ cert: 'certs/admin.pem' })).rejects.toThrow('holds no private key');
    await expect(withTls({ ...locked, passphrase: 'wrong' })).rejects.toThrow('principals.a.tls.passphrase');
    const { secrets } = await withTls({ ...locked, passphrase: 'open-sesame' });
    expect(secrets.all.map(({ value }) => value)).toContain('open-sesame');
  });
});
