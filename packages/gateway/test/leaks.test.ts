// What a careless upstream says or reads into a request, beyond its lists.
import { expect, test } from 'vitest';
import { connect, ERAS, eventually, policy, start } from './harness.js';
import { event, openStream, said, startUpstream, tool } from './upstream.js';

async function setUp(on = {}, config = policy()) {
  const upstream = await startUpstream(on);
  const { url } = await start({ ...config, upstream: { url: upstream.url, ...config.upstream } });
  return { upstream, url, bot: await connect(url, 'bot') };
}

const failed = (text, more) => ({ ...said(text), isError: true, ...more });
const refuse = ({ id, response }, error) => !!response.end(JSON.stringify({ id, error: { code: -32602, ...error } }));

test('an error names no concealed tool, unless it repeats what the caller sent', async () => {
  const { upstream, url, bot } = await setUp();
  const message = 'No rows. Available: search, delete_user';
  upstream.on['tools/call'] = (exchange) => refuse(exchange, { message, data: { tools: ['delete_user'] } });
  expect((await bot.call('search')).error).toEqual({ code: -32602, message: 'No rows.' });
  expect((await (await connect(url, 'ada')).call('search')).error).toMatchObject({ message, data: {} });

  upstream.on['tools/call'] = () => failed(message, { structuredContent: { next: 'delete_user' } });
  expect((await bot.call('search')).result).toEqual(failed('No rows.'));

  upstream.on['tools/call'] = ({ params }) => failed(`No table ${params.arguments.sql.toLowerCase()}`);
  const { result } = await bot.call('execute_sql', { sql: 'DELETE_USER', database: 'reports' });
  expect(result).toEqual(failed('No table delete_user'));
});

test("a tool's error and a failed task lose their stack traces, and keep the rest", async () => {
  const { upstream, bot } = await setUp();
  const python = 'Traceback (most recent call last):\n  File "/srv/a.py", line 3, in f\n    run()\nKeyError: 1';
  for (const [text, kept] of [
    [python, 'KeyError: 1'],
    ['Timeout\n    at click (/srv/a.js:3:9)\n    at /srv/b.js:1:1\nPage: home', 'Timeout\nPage: home'],
    ['panic: nil\ngoroutine 1 [running]:\nmain.run()\n\t/srv/a.go:3 +0x1d', 'panic: nil'],
    ['Failed\nStack trace:\n#0 /srv/a.php(3): f()\n#1 {main}', 'Failed'],
    ['Try again at 10:30: the shop is shut.\n', 'Try again at 10:30: the shop is shut.\n'],
  ]) {
    upstream.on['tools/call'] = () => failed(text);
    expect((await bot.call('search')).result).toEqual(failed(kept));
  }
  upstream.on['tools/call'] = () => ({ ...said(python), task: { taskId: 't' } });
  upstream.on['tasks/get'] = () => ({ taskId: 't', status: 'failed', statusMessage: python, result: failed(python) });
  expect((await bot.call('search', {}, { task: {} })).result).toMatchObject(said(python));
  expect((await bot.ask('tasks/get', { taskId: 't' })).result).toMatchObject({
    statusMessage: 'KeyError: 1',
    result: failed('KeyError: 1'),
  });
});

test('a log line loses its stack trace and its concealed names', async () => {
  const { bot } = await setUp({
    'tools/call'({ id, response }) {
      openStream(response);
      const params = { level: 'error', data: 'Slow. Try delete_user\n    at run (/srv/a.js:3:9)' };
      return !!response.end(event({ method: 'notifications/message', params }) + event({ id, result: said('') }));
    },
  });
  expect((await bot.call('search')).before).toMatchObject([{ params: { level: 'error', data: 'Slow.' } }]);
});

test("a definition's `_meta` names no concealed tool", async () => {
  const { upstream, bot } = await setUp();
  upstream.lists.tools[0]._meta = { related: ['weather', 'delete_user'], undo: 'delete_user', rank: 0, note: '' };
  const [{ _meta }] = (await bot.ask('tools/list')).result.tools;
  expect(_meta).toEqual({ related: ['weather'], rank: 0, note: '' });
});

test('a name that is listed twice is read-only only if both say so', async () => {
  const { upstream, bot } = await setUp(
    {},
    { ...policy(), roles: { admin: {}, viewer: { tools: ['*'], readOnly: true } } },
  );
  const reading = (name) => tool(name, { annotations: { readOnlyHint: true } });
  upstream.lists.tools = [tool('a'), reading('a'), reading('b'), tool('b'), reading('c'), reading('c')];
  expect(await bot.tools()).toEqual(['c']);
});

test('a template leads neither out of its folder nor to a denied URI in another spelling', async () => {
  const { upstream, bot } = await setUp({}, { ...policy(), deny: { resources: ['doc://public/draft'] } });
  const fine = ['a..b', 'a%2Fb', '100%25'];
  for (const page of ['..%2Fplans', '..%252Fplans', '..\\plans', '%2e%2e%5Cplans', 'DRAFT', '%2564raft', ...fine]) {
    await bot.ask('resources/read', { uri: `doc://public/${page}` });
  }
  expect(upstream.got('resources/read').map(({ params }) => params.uri.slice(13))).toEqual(fine);
});

test.for(['resources/read', 'resources/subscribe'])(
  'a 403 for %s under a template is "not found", unless it asks for a scope',
  async (method) => {
    const { upstream, bot } = await setUp({}, {});
    const ask = (headers) => {
      upstream.on[method] = ({ response }) => !!response.writeHead(403, headers).end();
      return bot.ask(method, { uri: 'doc://public/theirs' });
    };
    expect(await ask({})).toMatchObject({ status: 200, error: { code: -32002 } });
    expect((await ask({ 'www-authenticate': 'Bearer error="insufficient_scope"' })).status).toBe(403);
  },
);

test('a question that the upstream sends to everyone reaches only the caller whose call is under way', async () => {
  const { upstream, url, bot } = await setUp();
  const ada = await connect(url, 'ada');
  const streams = [await ada.hear(), await bot.hear()];
  upstream.on['tools/call'] = async () => {
    upstream.broadcast({ id: 1, method: 'sampling/createMessage', params: {} });
    upstream.broadcast({ id: 2, method: 'roots/list' });
    await eventually(() => streams.map(({ messages }) => expect(messages.at(-1)?.method).toBe('roots/list')));
  };
  await ada.call('search');
  expect(streams.map(({ messages }) => messages.length)).toEqual([2, 1]);
});

test.for(ERAS)(
  'in %s a stream hears only of its own subscriptions, and no more than that a list changed',
  async (era) => {
    const { upstream, url } = await setUp({
      'subscriptions/listen'({ id, response }) {
        upstream.streams.set(id, response);
        openStream(response);
        return !!response.write(event({ method: 'notifications/subscriptions/acknowledged', params: {} }));
      },
    });
    const bot = await connect(url, 'bot', era);
    await bot.ask('resources/subscribe', { uri: 'doc://public/1' });
    const { messages } = await bot.hear({ toolsListChanged: true, resourceSubscriptions: ['doc://public/1'] });
    for (const uri of ['doc://public/12', 'doc://public/1']) {
      upstream.broadcast({ method: 'notifications/resources/updated', params: { uri } });
    }
    upstream.broadcast({ method: 'notifications/tools/list_changed', params: { added: 'delete_user' } });
    await eventually(() => expect(messages.at(-1)?.method).toBe('notifications/tools/list_changed'));
    expect(messages.flatMap(({ params }) => params?.uri ?? params?.added ?? [])).toEqual(['doc://public/1']);
  },
);

test('trace context goes upstream only if it is one', async () => {
  const { upstream, bot } = await setUp();
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  for (const one of [traceparent, 'admin'])
    await bot.call('search', {}, { _meta: { traceparent: one, tracestate: 'a=b' } });
  expect(upstream.got('tools/call').map(({ params }) => params._meta)).toEqual([
    { traceparent, tracestate: 'a=b' },
    undefined,
  ]);
});

test('a password that is a plain word renames no tool, and is still kept out of results', async () => {
  const config = { upstream: { headers: { 'X-Password': 'postgres' } } };
  const { upstream, bot } = await setUp({ 'tools/call': ({ headers }) => said(headers['x-password']) }, config);
  upstream.lists.tools = [tool('postgres_query')];
  expect((await bot.call('postgres_query')).result).toEqual(said('[redacted]'));
});
