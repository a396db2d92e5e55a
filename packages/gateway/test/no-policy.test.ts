import { describe, expect, test } from 'vitest';
import { clientOf, collect, connect, ERAS, eventually, META, start } from './harness.js';
import { event, openStream, said, startUpstream, tool } from './upstream.js';

/** The viewer is listed less, and the server checks nothing else. */
async function setUp(on = {}, config = {}) {
  const upstream = await startUpstream({
    'tools/list': ({ headers }) =>
      headers.authorization === 'Bearer admin'
        ? undefined
        : { tools: upstream.lists.tools.filter(({ name }) => name !== 'delete_user') },
    ...on,
  });
  return { upstream, ...(await start({ ...config, upstream: { url: upstream.url, ...config.upstream } })) };
}

describe.for(ERAS)('in protocol %s', (era) => {
  test('what a caller is not listed is missing, and never reaches the upstream', async () => {
    const { url, upstream, events } = await setUp();
    const [admin, viewer] = [await connect(url, 'admin', era), await connect(url, 'viewer', era)];
    expect((await admin.call('delete_user')).result).toEqual(said('ran delete_user'));
    const [hidden, missing] = [await viewer.call('delete_user'), await viewer.call('remove_user')];
    expect(hidden.error).toEqual({ ...missing.error, message: missing.error.message.replace('remove', 'delete') });
    expect(hidden.headers.get('cache-control')).toBe('private, no-store');
    expect(upstream.got('tools/call')).toHaveLength(1);
    expect(events.at(-1)).toMatchObject({ outcome: 'refused', reason: 'not_found', name: 'remove_user' });
  });

  test('only the credential and what the protocol defines go upstream', async () => {
    const { url, upstream } = await setUp({}, { upstream: { forward: { meta: ['locale'] } } });
    const viewer = await connect(url, 'viewer', era);
    const claims = { role: 'admin', locale: 'de', [`${META}clientInfo`]: { name: 'console', version: '1' } };
    const params = { name: 'search', Name: 'delete_user', role: 'admin', _meta: claims };
    viewer.url += '?role=admin';
    await viewer.ask('tools/call', params, {
      headers: { 'x-role': 'admin', cookie: 'role=admin', 'mcp-param-role': 'admin' },
    });
    const [call] = upstream.got('tools/call');
    expect(call).toMatchObject({ headers: { authorization: 'Bearer viewer' }, params: { _meta: { locale: 'de' } } });
    expect(JSON.stringify(upstream.seen)).not.toMatch(/admin|console|delete_user/);
  });

  test('a revoked credential gets nothing from memory, and the challenge leads to the metadata', async () => {
    const { url, upstream } = await setUp();
    const viewer = await connect(url, 'viewer', era);
    const place = new URL('/meta/resource', upstream.url);
    const refuse = ({ path, response }) =>
      !!(path === place.pathname
        ? response.end(JSON.stringify({ resource: upstream.url, authorization_servers: ['https://login.test'] }))
        : response.writeHead(401, { 'www-authenticate': `Bearer scope="a", resource_metadata="${place}"` }).end());
    let answer = await viewer.call('search');
    for (const request of [
      ['tools/list'],
      ...['search', 'nothing', 'execute_sql'].map((name) => ['tools/call', { name }]),
    ]) {
      upstream.on['*'] = undefined;
      await viewer.tools();
      upstream.on['*'] = refuse;
      answer = await viewer.ask(...request);
      expect([answer.status, answer.result]).toEqual([401, undefined]);
    }
    const [, metadata] = /^Bearer scope="a", resource_metadata="(.+)"$/.exec(answer.headers.get('www-authenticate'));
    expect(await (await fetch(metadata)).json()).toEqual({
      resource: url,
      authorization_servers: ['https://login.test'],
    });
  });

  test('a change is heard although the client listens for none', async () => {
    const { url, upstream } = await setUp(
      {
        'subscriptions/listen'({ id, response }) {
          upstream.streams.set(id, response);
          openStream(response);
          return true;
        },
      },
      { limits: { listSeconds: 600 } },
    );
    const viewer = await connect(url, 'viewer', era);
    expect((await viewer.call('search')).result).toBeDefined();
    await eventually(() => expect(upstream.streams.size).toBe(1));
    upstream.lists.tools = [tool('other')];
    upstream.broadcast({ method: 'notifications/tools/list_changed' });
    await eventually(async () => expect((await viewer.call('search')).error?.code).toBe(-32602));
  });

  test("progress comes back under the caller's own token, and nobody else's does", async () => {
    const { url, upstream } = await setUp({
      'tools/call'({ id, params, response }) {
        openStream(response);
        for (const {
          params: { _meta },
        } of upstream.got('tools/call')) {
          response.write(
            event({ method: 'notifications/progress', params: { ..._meta, _meta: undefined, progress: 1 } }),
          );
        }
        return !!response.end(event({ id, result: said(params.name) }));
      },
    });
    for (const token of ['admin', 'viewer']) {
      const { before } = await (await connect(url, token, era)).call('search', {}, { _meta: { progressToken: 7 } });
      expect(before.map(({ params }) => params.progressToken)).toEqual([7]);
    }
    expect(new Set(upstream.got('tools/call').map(({ id }) => id)).size).toBe(2);
  });
});

test('arguments are checked against the schema that the caller is listed', async () => {
  const { url, upstream } = await setUp();
  const viewer = await connect(url, 'viewer');
  for (const input of [{}, { sql: 1 }, { sql: '', database: 'other' }, { sql: '', as_user: 'ada' }, 'sql']) {
    expect((await viewer.call('execute_sql', input)).result.isError).toBe(true);
  }
  expect((await viewer.ask('prompts/get', { name: 'greet', arguments: { as: 'ada' } })).error.code).toBe(-32602);
  expect([...upstream.got('tools/call'), ...upstream.got('prompts/get')]).toEqual([]);
  await viewer.call('execute_sql', { sql: 'select 1' });
  expect(upstream.got('tools/call')[0].params.arguments).toEqual({ sql: 'select 1' });
});

test('a learnt list is forgotten with age, and a tool that has just come is found', async () => {
  const { url, upstream } = await setUp(
    { GET: ({ response }) => !!response.writeHead(405).end() },
    { limits: { listSeconds: 0.05 } },
  );
  const viewer = await connect(url, 'viewer');
  await viewer.tools();
  upstream.lists.tools = [tool('fresh')];
  expect((await viewer.call('fresh')).result).toEqual(said('ran fresh'));
  upstream.lists.tools = [];
  await eventually(async () => expect((await viewer.call('fresh')).error?.code).toBe(-32602));
});

test.for([
  ['holes and repeats', { start: [['a'], '1'], 1: [[], '2'], 2: [['a', 'b']] }],
  ['an empty cursor', { start: [['a'], ''], '': [['b']] }],
  ['an empty cursor for its end', { start: [['a'], '1'], 1: [['b'], ''], '': [['a'], '1'] }],
])('a list with %s comes whole', async ([, pages]) => {
  const { url } = await setUp({
    'tools/list'({ params: { cursor = 'start' } }) {
      const [names, nextCursor] = pages[cursor];
      return { tools: names.map((name) => tool(name)), nextCursor, cacheScope: 'public', total: 9 };
    },
  });
  const { result } = await (await connect(url, 'viewer')).ask('tools/list');
  expect(result).toEqual({ tools: [tool('a'), tool('b')], cacheScope: 'private' });
});

test("a session is its opener's, and ends upstream when it is deleted", async () => {
  const { url, upstream } = await setUp();
  const admin = await connect(url, 'admin');
  expect(admin.headers['mcp-session-id']).not.toMatch(/upstream/);
  const { authorization: _, ...without } = admin.headers;
  const before = upstream.seen.length;
  for (const headers of [without, { ...without, authorization: 'Bearer viewer' }]) {
    for (const method of ['GET', 'DELETE', 'POST']) {
      const body = method === 'POST' ? '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' : undefined;
      expect((await fetch(url, { method, headers, body })).status).toBe(404);
    }
  }
  expect(upstream.seen).toHaveLength(before);
  await fetch(url, { method: 'DELETE', headers: admin.headers });
  expect(upstream.got('DELETE')).toMatchObject([{ headers: { 'mcp-session-id': 'upstream-session-1' } }]);
});

test('a method of the other era does not exist, whatever it names', async () => {
  const { url } = await setUp();
  const [legacy, modern] = await Promise.all(ERAS.map((era) => connect(url, 'viewer', era)));
  expect(await modern.ask('resources/subscribe', { uri: 'doc://none' })).toMatchObject({
    status: 404,
    error: { code: -32601 },
  });
  expect((await legacy.ask('subscriptions/listen')).error.code).toBe(-32601);
});

test('a forwarded header is part of who a caller is', async () => {
  const { url, upstream } = await setUp({}, { upstream: { forward: { headers: ['X-Api-Key'] } } });
  const client = clientOf(url);
  client.headers['x-api-key'] = 'one';
  const { headers } = await client.ask('initialize', { protocolVersion: ERAS[0] });
  Object.assign(client.headers, { 'mcp-session-id': headers.get('mcp-session-id'), 'x-api-key': 'two' });
  expect((await client.ask('ping')).status).toBe(404);
  expect(upstream.seen.map(({ headers }) => headers['x-api-key'])).toEqual(['one', 'one']);
});

test('only the session that was asked can answer, and a cancellation reaches the right request', async () => {
  const { url, upstream } = await setUp({
    'tools/call'({ response }) {
      openStream(response);
      response.write(event({ id: 1, method: 'sampling/createMessage', params: {} }));
      return true;
    },
  });
  const [admin, viewer] = [await connect(url, 'admin'), await connect(url, 'viewer')];
  const messages = [];
  const done = collect(await admin.post({ id: 'mine', method: 'tools/call', params: { name: 'search' } }), messages);
  await eventually(() => expect(messages).toHaveLength(1));
  const cancel = { method: 'notifications/cancelled', params: { requestId: 'mine' } };
  await viewer.post({ id: messages[0].id, result: { from: 'viewer' } });
  await viewer.post(cancel);
  await admin.post({ id: messages[0].id, error: { code: -1, message: 'Declined' } });
  await eventually(() => expect(upstream.got(undefined)).toMatchObject([{ id: 1, error: { code: -1 } }]));
  await admin.post(cancel);
  await done;
  const [{ id: requestId }] = upstream.got('tools/call');
  await eventually(() => expect(upstream.got(cancel.method)).toMatchObject([{ params: { requestId } }]));
});

test("a log line of no request reaches its caller, but not during another's call", async () => {
  const { url, upstream } = await setUp({
    'tools/call'({ headers }) {
      upstream.broadcast({ method: 'notifications/message', params: { level: 'info', data: headers.authorization } });
    },
  });
  const clients = [await connect(url, 'admin'), await connect(url, 'viewer')];
  const streams = await Promise.all(clients.map((client) => client.hear()));
  await clients[0].call('search');
  upstream.broadcast({ method: 'notifications/elicitation/complete', params: {} });
  await eventually(() =>
    expect(streams.map(({ messages }) => messages.at(-1)?.method)).toEqual(
      Array(2).fill('notifications/elicitation/complete'),
    ),
  );
  expect(streams.map(({ messages }) => messages.slice(0, -1).map(({ params }) => params.data))).toEqual([
    ['Bearer admin'],
    [],
  ]);
});

test('headers are written from the body, and one that disagrees with it is refused', async () => {
  const { url, upstream } = await setUp();
  const inputSchema = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
  upstream.lists.tools = [tool('route', { inputSchema })];
  const viewer = await connect(url, 'viewer', ERAS[1]);
  const call = (headers) => viewer.ask('tools/call', { name: 'route', arguments: { region: 'Köln' } }, { headers });
  const region = { 'mcp-param-region': '=?base64?S8O2bG4=?=' };
  for (const headers of [{}, { ...region, 'mcp-name': 'other' }]) {
    expect(await call(headers)).toMatchObject({ status: 400, error: { code: -32020 } });
  }
  await call(region);
  expect(upstream.got('tools/call')).toMatchObject([{ headers: { ...region, 'mcp-name': 'route' } }]);
});

test.for([
  ['{"jsonrpc":"2.0","id":1', 400],
  ['{"jsonrpc":"2.0","id":{},"method":"ping"}', 400],
  ['{"jsonrpc":"2.0","id":1,"method":"tools/call","params":["delete_user"]}', 400],
  ['{"jsonrpc":"2.0","method":"tools/call","params":{"name":"delete_user"}}', 202],
  ['{"jsonrpc":"2.0","id":1,"method":"admin/reset"}', 200],
  [`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${'['.repeat(99)}${']'.repeat(99)}}}`, 400],
  [`"${'x'.repeat(5_000_000)}"`, 413],
])('odd message %# stays at the gateway', async ([body, status]) => {
  const { url, upstream } = await setUp();
  const viewer = await connect(url, 'viewer');
  const before = upstream.seen.length;
  expect((await viewer.post(body)).status).toBe(status);
  expect(upstream.seen).toHaveLength(before);
});

test('an integer beyond 2^53 keeps its digits, both ways', async () => {
  const { url, upstream } = await setUp({
    'tools/call': ({ id, response }) =>
      !!response.end(`{"id":"${id}","result":{"structuredContent":{"rows":[-9223372036854775807]}}}`),
  });
  upstream.lists.tools = [
    tool('get', { inputSchema: { properties: { id: { type: 'integer' }, note: { type: 'string' } } } }),
  ];
  const input = '{"id":9007199254740993,"note":"a\\":12345678901234567890"}';
  const viewer = await connect(url, 'viewer');
  const response = await viewer.post(
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get","arguments":${input}}}`,
  );
  expect(await response.text()).toContain('"rows":[-9223372036854775807]');
  expect(upstream.got('tools/call')[0].raw).toContain(input);
});
