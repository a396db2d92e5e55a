import { request } from 'node:http';
import { expect, test } from 'vitest';
import { clientOf, connect, ERAS, eventually, policy, start } from './harness.js';
import { event, openStream, said, startUpstream } from './upstream.js';

const SECRET = 'upstream/secret-1';

async function setUp(on, limits) {
  const upstream = await startUpstream();
  const started = await start({
    ...policy(),
    limits,
    upstream: { url: upstream.url, headers: { Authorization: `Bearer ${SECRET}` } },
  });
  const ada = await connect(started.url, 'ada');
  Object.assign(upstream.on, on);
  upstream.seen.length = 0;
  return { upstream, ada, ...started };
}

const page =
  (status, body = 'Leaked', headers = {}) =>
  ({ response }) =>
    response.writeHead(status, headers).end(body);
const stream = (write) => (exchange) => {
  openStream(exchange.response);
  write(exchange);
};

const BROKEN = {
  'drops the connection': ({ response }) => response.destroy(),
  'dies in the middle of its answer': ({ response }) =>
    response.writeHead(200, { 'content-length': 99 }).write('{"Leaked', () => response.destroy()),
  'sends a web page': page(200, '<h1>Leaked</h1>', { 'content-type': 'text/html' }),
  'sends nothing': page(202, ''),
  'sends what is not UTF-8': ({ id, response }) =>
    response.end(Buffer.from(`{"id":"${id}","result":{"tools":[],"a":"Leaked\xff"}}`, 'latin1')),
  "answers another's request": page(200, '{"id":1,"result":{"tools":[],"a":"Leaked"}}'),
  'answers with a batch': ({ id, response }) => response.end(`[{"id":"${id}","result":{"a":"Leaked"}}]`),
  'answers too deeply': ({ id, response }) =>
    response.end(`{"id":"${id}","result":{"a":${'['.repeat(99)}"Leaked"${']'.repeat(99)}}}`),
  'never stops sending': ({ response }) => response.write('Leaked'.repeat(1_000_000)),
  'never ends an event': stream(({ response }) => response.write(`data: ${'Leaked'.repeat(1_000_000)}`)),
  'ends its stream early': stream(({ response }) => response.end()),
  'garbles an event': stream(({ response }) => response.write('data: {"Leaked\n\n')),
  'gives a 500': page(500),
  'gives a 503': page(503),
  "refuses the gateway's credential": page(401, 'Leaked', { 'www-authenticate': 'Bearer realm="Leaked"' }),
  'redirects to another origin': page(307, '', { location: 'http://127.0.0.1:1/Leaked' }),
};

test.for(Object.entries(BROKEN))('an upstream that %s gives a 502, and is asked once', async ([, broken]) => {
  const { upstream, ada } = await setUp();
  for (const [method, params] of [['tools/call', { name: 'search' }], ['tools/list']]) {
    upstream.on[method] = (exchange) => {
      broken(exchange);
      return true;
    };
    const before = upstream.got(method).length;
    const { status, headers, error } = await ada.ask(method, params);
    expect([status, error.message]).toEqual([502, expect.stringContaining('upstream server')]);
    expect(JSON.stringify([error, ...headers])).not.toContain('Leaked');
    expect(upstream.got(method)).toHaveLength(before + 1);
  }
});

test.for([{}, { tools: 'none' }, { tools: [], nextCursor: 'again' }])('the list %j is a 502', async (result) => {
  const { ada } = await setUp({ 'tools/list': () => result });
  expect([(await ada.ask('tools/list')).status, (await ada.call('search')).status]).toEqual([502, 502]);
});

test.for(ERAS)('an upstream that is down gives a 502 in %s, and only the log says where it is', async (era) => {
  const { upstream, url, logs } = await setUp();
  const ada = await connect(url, 'ada', era);
  await ada.tools();
  await upstream.stop();
  const { status, error } = await ada.ask('tools/list');
  expect([status, JSON.stringify(error).includes('127.0.0.1')]).toEqual([502, false]);
  expect(logs.at(-1).message).toContain(new URL(upstream.url).origin);
  expect(await (await fetch(new URL('/health', url))).json()).toEqual({ status: 'ok', paused: false });
});

test('a silent upstream gives a 504, and is told to stop', async () => {
  const upstream = await startUpstream({ 'tools/call': () => true });
  const { url } = await start({ upstream: { url: upstream.url }, limits: { timeoutSeconds: 1 } });
  const client = clientOf(url);
  await eventually(async () =>
    expect([(await client.call('search')).status, upstream.got('tools/call').length]).toEqual([504, 1]),
  );
  await eventually(() => expect(upstream.got('notifications/cancelled')).not.toEqual([]));
});

test('a session that the upstream has lost is a 404, and a 429 stays one', async () => {
  const { upstream, ada } = await setUp({ ping: (exchange) => !!page(429, '', { 'retry-after': '7' })(exchange) });
  const limited = await ada.ask('ping');
  expect([limited.status, limited.headers.get('retry-after')]).toEqual([429, '7']);
  upstream.on.ping = (exchange) => !!page(404)(exchange);
  expect((await ada.ask('ping')).status).toBe(404);
  expect((await ada.ask('tools/list')).status).toBe(404);
});

test('a stream that the upstream closes early is resumed, and a redirect to a slash is followed', async () => {
  const { upstream, ada } = await setUp({
    '*': ({ path, response }) => (path === '/mcp' ? !!response.writeHead(307, { location: '/mcp/' }).end() : undefined),
    'tools/call': (exchange) => !stream(({ response }) => response.end('id: e1\nretry: 1\ndata:\n\n'))(exchange),
    GET(exchange) {
      if (exchange.headers['last-event-id'] !== 'e1') return undefined;
      return !stream(({ response }) =>
        response.end(`\ufeff${event({ id: upstream.got('tools/call').at(-1).id, result: said('late') })}`),
      )(exchange);
    },
  });
  expect((await ada.call('search')).result).toEqual(said('late'));
  expect(upstream.got('tools/call').filter(({ path }) => path === '/mcp/')).toHaveLength(1);
});

test.for([
  'Failed\n    at run (/srv/app.js:3:9)',
  'Failed\nTraceback (most recent call last):\n  File "/srv/app.py", line 3',
  'Failed\nStack trace:\n#0 /srv/app.php(3)',
  'Failed\ngoroutine 1 [running]:\n/srv/app.go:3',
  'Failed\n\tat app.Main.run(/srv/Main.java:3)',
])('no credential, session id or stack trace gets out: %#', async (trace) => {
  const { ada, events } = await setUp({
    'tools/call'({ id, headers, response }) {
      const error = { code: -32603, message: `${JSON.stringify(headers)} ${trace}`, data: { trace } };
      return !!response.writeHead(500).end(JSON.stringify({ id, error }).replaceAll('/', '\\/'));
    },
  });
  const { error } = await ada.call('search');
  expect(error.message).toMatch(/\[redacted].* Failed\s*$/);
  expect(JSON.stringify([error, events])).not.toMatch(/secret-1|upstream-session|srv/);
});

test('a client that does not read holds back its own stream, and no other', async () => {
  const line = event({ method: 'notifications/message', params: { level: 'info', data: 'x'.repeat(500_000) } });
  const progress = { written: 0, closed: false };
  const { url, ada } = await setUp({
    'tools/call'({ params, response }) {
      if (params.name !== 'search') return undefined;
      openStream(response);
      response.on('close', () => (progress.closed = true));
      const pour = () => progress.written++ < 1000 && response.write(line, pour);
      pour();
      return true;
    },
  });
  const slow = request(url, { method: 'POST', headers: ada.headers }, (response) => response.pause());
  slow.on('error', () => {}).end('{"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"search"}}');
  await eventually(async () => {
    const before = progress.written;
    for (let round = 0; round < 10; round++) expect((await ada.call('weather')).result).toEqual(said('ran weather'));
    expect([before > 0, progress.written]).toEqual([true, before]);
  });
  expect([progress.written < 100, progress.closed]).toEqual([true, false]);
  slow.destroy();
  await eventually(() => expect(progress.closed).toBe(true));
});
