import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import * as sdk1 from '@mcp-exposure/adapter/sdk1';
import * as sdk2 from '@mcp-exposure/adapter/sdk2';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ability, codeOf, latch, serve } from './harness.js';

const message = (method, params) => `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`;
const call = (args) => message('tools/call', `{"name":"a-b","arguments":${args}}`);
const nested = (depth) => call(`{"a":${'['.repeat(depth - 3)}${']'.repeat(depth - 3)}}`);
const padded = (bytes) => call(`{"a":"${'x'.repeat(bytes - call('{"a":""}').length)}"}`);
const MiB = 1024 * 1024;

const BAD = [
  ['malformed JSON', '{"jsonrpc":', -32700],
  ['bytes that are not UTF-8', Buffer.from(call('{"a":"\xff"}'), 'latin1'), -32700],
  ['JSON that is no message', 'null', -32600],
  ['an empty batch', '[]', -32600],
  ['a body over 4 MiB', padded(4 * MiB + 1), -32600],
  ['nesting of 65', nested(65), -32600],
  ['nesting of 100,000', nested(100_000), -32600],
  ['a __proto__ key', call('{"a":[{"__proto__":{"admin":true}}]}'), -32600],
  ['a prototype under constructor', call('{"constructor":{"prototype":{}}}'), -32600],
  ['the tool __proto__', message('tools/call', '{"name":"__proto__"}'), -32602],
  ['the prompt constructor', message('prompts/get', '{"name":"constructor"}'), -32602],
  ['the method constructor', message('constructor', '{}'), -32601],
  ['a name that is no string', message('tools/call', '{"name":["a-b"]}'), -32602],
  ['a completion without a reference', message('completion/complete', '{}'), -32602],
  ...['""', '"1"', '"1.0000000000000000"', '"-1.x"', '7'].map((cursor) => [
    `the cursor ${cursor}`,
    message('tools/list', `{"cursor":${cursor}}`),
    -32602,
  ]),
];
const GOOD = [nested(64), padded(4 * MiB), `\uFEFF${call('{}')}\r`];

async function overSocket(handler) {
  const http = createServer(handler).listen(0, '127.0.0.1');
  await once(http, 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  return `http://127.0.0.1:${http.address().port}/mcp`;
}

const headers = { authorization: 'alice', 'content-type': 'application/json' };
const site = (options) => serve((registry) => registry.ability(ability('a/b')), options);

function overStdio(sdk, server, principal = { id: 'alice' }) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const done = sdk.serveStdio(server, { principal, stdin, stdout });
  onTestFinished(() => void stdin.end());
  const lines = createInterface(stdout)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  return { stdin, done, next, send: (body) => stdin.write(Buffer.concat([Buffer.from(body), Buffer.from('\n')])) };
}

describe.each([
  ['SDK 1', sdk1],
  ['SDK 2', sdk2],
])('%s', (_, sdk) => {
  const transports = {
    async node({ handler }) {
      const url = await overSocket(handler.node);
      return async (body) => (await fetch(url, { method: 'POST', headers, body })).json();
    },
    fetch:
      ({ alice }) =>
      async (body) =>
        (await alice.post(body)).json(),
    stdio({ server }) {
      const { send, next } = overStdio(sdk, server);
      return (body) => {
        send(body);
        return next();
      };
    },
  };

  test.each(Object.keys(transports))(
    'over %s, bad input gets a protocol error and the server goes on',
    async (name) => {
      const served = site({ bind: sdk.createHttpHandler, pageSize: 1 });
      const send = await transports[name](served);
      for (const [what, body, code] of BAD) expect((await send(body)).error?.code, what).toBe(code);
      for (const body of GOOD) expect((await send(body)).result?.structuredContent).toEqual({ ran: 'a/b' });
      expect(await send(`[${call('{}')},${message('ping', '{}')}]`)).toMatchObject([
        { result: { isError: false } },
        { result: {} },
      ]);
      expect(served.log).toEqual([]);
    },
  );

  test('HTTP says what is wrong in its status', async () => {
    const { alice } = site({ bind: sdk.createHttpHandler });
    const statuses = await Promise.all([
      alice.post(call('{}'), { 'content-type': 'text/plain' }),
      alice.post(call('{}'), { 'content-type': 'Application/JSON; charset=utf-8' }),
      alice.post(padded(4 * MiB + 1)),
      alice.post(call('{}'), { 'mcp-protocol-version': '2020-01-01' }),
      alice.post(`[${call('{}')}]`, { 'mcp-protocol-version': '2025-11-25' }),
      alice.post({ jsonrpc: '2.0', method: 'tools/call', params: { name: 'a-b' } }),
      alice.fetch({ method: 'GET' }),
      alice.fetch({ method: 'PUT' }),
    ]);
    expect(statuses.map(({ status }) => status)).toEqual([415, 200, 413, 400, 400, 202, 405, 405]);
  });

  test('stdio answers what was piped in, cancels by id, and refuses when there is no principal', async () => {
    const [entered, aborted] = [latch(), latch()];
    const wait = (_, { signal }) => {
      signal.addEventListener('abort', aborted.open);
      entered.open();
      return aborted.opened;
    };
    const { server } = serve((registry) => registry.ability(ability('a/b', { handler: wait })));
    const { send, next, stdin, done } = overStdio(sdk, server);
    send(call('{}'));
    await entered.opened;
    send('\n{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}');
    await aborted.opened;
    stdin.end('{"jsonrpc":"2.0","id":2,"method":"ping"}');
    expect(await next()).toEqual({ jsonrpc: '2.0', id: 2, result: {} });
    await done;

    const anonymous = overStdio(sdk, server, () => undefined);
    anonymous.send(call('{}'));
    expect(codeOf(await anonymous.next())).toBe('authentication_required');
  });
});

test('2026-07-28 headers must agree with the body, and a hidden tool does not reveal its own', async () => {
  const input = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
  const { as } = serve((registry) => {
    registry.ability(ability('a/b', { input }));
    registry.ability(ability('a/hidden', { input, tier: 'admin' }));
  });
  const alice = as('alice', { modern: true });
  const outcome = async (name, headers) => {
    const answer = await alice.call(name, { region: 'zürich' }, { headers });
    return answer.error?.code ?? codeOf(answer) ?? 'ran';
  };
  const region = { 'mcp-param-region': `=?base64?${Buffer.from('zürich').toString('base64')}?=` };
  expect(await outcome('a-b', region)).toBe('ran');
  for (const wrong of [{ 'mcp-param-region': 'bern' }, { 'mcp-name': 'a-c' }, { 'mcp-method': 'ping' }]) {
    expect(await outcome('a-b', { ...region, ...wrong })).toBe(-32020);
  }
  expect(await outcome('a-b', {})).toBe(-32020);
  expect(await outcome('a-hidden', {})).toBe('tier_denied');
});

describe('Host and Origin', () => {
  async function status(http, extra) {
    const url = await overSocket(site({ http }).handler.node);
    const [response] = await once(
      request(url, { method: 'POST', headers: { ...headers, ...extra } }).end(call('{}')),
      'response',
    );
    return response.resume().statusCode;
  }
  const own = { allowedHosts: ['MCP.example.com'], allowedOrigins: ['https://app.example.com/'] };

  test.each([
    [{}, { host: 'localhost:1', origin: 'http://localhost:5173' }, 200],
    [{}, { host: 'other.example' }, 403],
    [{}, { host: 'other.example@localhost' }, 403],
    [{}, { origin: 'https://localhost.other.example' }, 403],
    [{}, { origin: 'null' }, 403],
    [own, { host: 'mcp.example.com:8443', origin: 'https://app.example.com' }, 200],
    [own, { host: 'mcp.example.com', origin: 'http://app.example.com' }, 403],
    [own, { host: 'localhost' }, 403],
  ])('%j with %j gives %i', async (http, extra, expected) => {
    expect(await status(http, extra)).toBe(expected);
  });

  test('an allowed origin passes a preflight without a credential', async () => {
    const { as } = site({ http: { allowedOrigins: own.allowedOrigins } });
    const response = await as('nobody').fetch({ method: 'OPTIONS', headers: { origin: 'https://app.example.com' } });
    expect([response.status, response.headers.get('access-control-allow-origin')]).toEqual([
      204,
      'https://app.example.com',
    ]);
  });
});

test('as middleware it passes on other paths, and takes a body that a parser has read', async () => {
  const { handler } = site();
  const url = await overSocket(async (incoming, response) => {
    incoming.body = JSON.parse(Buffer.concat(await incoming.toArray()));
    handler.node(incoming, response, () => response.end('next'));
  });
  const post = (to) => fetch(to, { method: 'POST', headers, body: call('{}') });
  expect((await (await post(`${url}?x=1`)).json()).result.structuredContent).toEqual({ ran: 'a/b' });
  expect(await (await post(`${url}/other`)).text()).toBe('next');
});
