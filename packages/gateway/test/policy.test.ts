import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { NO_REDIS, startRedis } from '../../adapter/test/replicas/processes.js';
import { createGateway } from '../src/index.js';
import { clientOf, collect, connect, ERAS, eventually, fileWith, policy, start } from './harness.js';
import { event, openStream, said, startUpstream, tool } from './upstream.js';

async function setUp(change = () => {}, on = {}) {
  const upstream = await startUpstream(on);
  const config = { ...policy(), upstream: { url: upstream.url, headers: { Authorization: 'Bearer shared-key' } } };
  change(config);
  const started = await start(config);
  return {
    upstream,
    config,
    ...started,
    ada: await connect(started.url, 'ada'),
    bot: await connect(started.url, 'bot'),
  };
}
const codeOf = ({ result }) => result._meta['mcp-exposure/error'].code;

describe.for(ERAS)('in protocol %s', (era) => {
  test('what no role grants is hidden, on every surface and tomorrow too', async () => {
    const { url, upstream, events } = await setUp();
    const bot = await connect(url, 'bot', era);
    upstream.lists.tools.push(tool('added_later'));
    expect(await bot.tools()).toEqual(['search', 'weather', 'execute_sql']);
    const hidden = [
      ['tools/call', { name: 'added_later' }],
      ['prompts/get', { name: 'salary' }],
      ['completion/complete', { ref: { type: 'ref/prompt', name: 'salary' }, argument: { name: 'a', value: '' } }],
      ...['doc://private/plans', 'doc://public/../../private/plans'].map((uri) => ['resources/read', { uri }]),
    ];
    for (const request of hidden) expect((await bot.ask(...request)).error.message).toMatch(/not found/);
    expect(upstream.seen.filter(({ method }) => /call|get|read|complete/.test(method))).toEqual([]);
    expect(events.find(({ name }) => name === 'salary')).toMatchObject({
      principalId: 'bot',
      outcome: 'refused',
      gate: 'policy',
    });
    expect((await bot.ask('resources/read', { uri: 'doc://public/other' })).result.contents).toHaveLength(1);
  });

  test('an argument rule is advertised and enforced', async () => {
    const { url, upstream } = await setUp();
    const bot = await connect(url, 'bot', era);
    expect((await bot.ask('tools/list')).result.tools[2].inputSchema).toEqual({
      type: 'object',
      properties: { sql: { type: 'string' }, database: { type: 'string', enum: ['reports'] } },
      required: ['sql', 'database'],
    });
    for (const input of [{}, { database: 'payroll' }, { database: 'reports', Database: 'payroll' }]) {
      expect(codeOf(await bot.call('execute_sql', { sql: '', ...input }))).toBe('invalid_input');
    }
    await bot.call('execute_sql', { sql: '', database: 'reports' });
    expect(upstream.got('tools/call')).toHaveLength(1);
  });
});

test("a caller's token never goes upstream, and each may have a credential of its own", async () => {
  const { url, upstream, ada, bot } = await setUp(({ callers }) => {
    callers.ada.upstream = { headers: { authorization: 'Bearer own-key' } };
  });
  await ada.call('search');
  await bot.call('search');
  expect(upstream.got('tools/call').map(({ headers }) => headers.authorization)).toEqual([
    'Bearer own-key',
    'Bearer shared-key',
  ]);
  expect(JSON.stringify(upstream.seen)).not.toMatch(/Bearer (ada|bot)/);
  for (const token of [undefined, 'ADA', 'shared-key'])
    expect((await clientOf(url, token).ask('tools/list')).status).toBe(401);
});

test('grants add up, the read-only mark narrows one, and any deny wins', async () => {
  const { bot, ada } = await setUp((config) => {
    config.roles.reader = { tools: ['*'], readOnly: true };
    config.roles.eraser = { tools: ['delete_*'], deny: ['tag:public'] };
    config.callers.bot.roles = ['reader', 'eraser'];
    config.deny = { tools: ['execute_sql'] };
  });
  expect([await bot.tools(), await ada.tools()]).toEqual([
    ['search', 'delete_user'],
    ['search', 'weather', 'delete_user'],
  ]);
});

test('prose that names a concealed tool loses that sentence', async () => {
  const { ada, bot } = await setUp();
  const prose = async (client) => [
    client.greeting.result.instructions,
    (await client.ask('tools/list')).result.tools[0].description,
  ];
  expect(await prose(bot)).toEqual(['Start with search.', 'Searches. It is quick.']);
  expect((await prose(ada)).join()).toMatch(/delete_user.*delete_user/);
});

test('under explain, a refusal has its code and the instructions count what is withheld', async () => {
  const { bot, gateway } = await setUp((config) => Object.assign(config, { disclosure: 'explain', siteInfo: true }));
  expect(bot.greeting.result.instructions).toContain('2 tools are not offered here');
  expect(codeOf(await bot.call('delete_user'))).toBe('ability_not_public_mcp');
  await gateway.controls.setEnabled('search', false);
  expect(codeOf(await bot.call('search'))).toBe('tool_disabled');
  await gateway.controls.setPaused(true);
  expect(codeOf(await bot.call('weather'))).toBe('paused');
});

test('a named tool runs only with the token of its own preview, once, for its own caller', async () => {
  const { ada, bot, upstream } = await setUp((config) => Object.assign(config, { confirm: ['execute_sql'] }));
  const input = { sql: 'drop table a', database: 'reports' };
  const preview = async () => ({
    ...input,
    confirm_token: (await ada.call('execute_sql', input)).result.structuredContent.confirm_token,
  });
  expect(codeOf(await ada.call('execute_sql', { ...(await preview()), sql: 'drop table b' }))).toBe(
    'confirmation_mismatch',
  );
  const confirmed = await preview();
  expect(codeOf(await bot.call('execute_sql', confirmed))).toBe('confirmation_invalid');
  expect((await ada.call('execute_sql', confirmed)).result).toEqual(said('ran execute_sql'));
  expect(codeOf(await ada.call('execute_sql', confirmed))).toBe('confirmation_invalid');
  expect(upstream.got('tools/call').map(({ params }) => params.arguments)).toEqual([input]);
});

test("request state is its caller's, and carries a confirmed call through its questions", async () => {
  const { url, upstream } = await setUp((config) => Object.assign(config, { confirm: ['search'] }), {
    'tools/call': ({ params }) =>
      params.requestState ? undefined : { resultType: 'input_required', requestState: 's' },
  });
  const [ada, bot] = [await connect(url, 'ada', ERAS[1]), await connect(url, 'bot', ERAS[1])];
  const { confirm_token } = (await ada.call('search')).result.structuredContent;
  const { requestState } = (await ada.call('search', { confirm_token })).result;
  expect((await bot.call('search', { confirm_token }, { requestState })).error.code).toBe(-32602);
  expect((await ada.call('search', { confirm_token }, { requestState })).result).toEqual(said('ran search'));
  expect(codeOf(await ada.call('search', { confirm_token }, { requestState }))).toBe('confirmation_invalid');
  expect(upstream.got('tools/call')).toHaveLength(2);
});

test('on a shared credential a stream gets no stray log line, and no update of what is hidden', async () => {
  const { bot, upstream } = await setUp();
  for (const uri of ['doc://private/plans', 'doc://public/faq']) await bot.ask('resources/subscribe', { uri });
  const { messages } = await bot.hear();
  upstream.broadcast({ method: 'notifications/message', params: { level: 'info', data: 'Ada ran payroll' } });
  for (const uri of ['doc://private/plans', 'doc://public/faq']) {
    upstream.broadcast({ method: 'notifications/resources/updated', params: { uri } });
  }
  await eventually(() => expect(messages.map(({ params }) => params)).toEqual([{ uri: 'doc://public/faq' }]));
});

test.skipIf(NO_REDIS)('two gateways on one Redis serve one session, its questions and its pause', async () => {
  const redis = await startRedis();
  onTestFinished(redis.close);
  const upstream = await startUpstream({
    'tools/call'({ response }) {
      openStream(response);
      response.write(event({ id: 5, method: 'roots/list' }));
      return true;
    },
  });
  const [first, second] = await Promise.all(
    [1, 2].map(() => start({ ...policy(), upstream: { url: upstream.url }, id: 'pair', store: redis.url })),
  );
  const ada = await connect(first.url, 'ada');
  const messages = [];
  void collect(await ada.begin('tools/call', { name: 'search' }), messages).catch(() => {});
  await eventually(() => expect(messages).toHaveLength(1));
  ada.url = second.url;
  await ada.post({ id: messages[0].id, result: { roots: [] } });
  await eventually(() => expect(upstream.got(undefined)).toMatchObject([{ id: 5, result: { roots: [] } }]));
  await first.gateway.controls.setPaused(true);
  expect(codeOf(await ada.call('search'))).toBe('paused');
  expect(upstream.got('tools/list').at(-1).headers['mcp-session-id']).toBe(
    upstream.got('tools/call')[0].headers['mcp-session-id'],
  );
});

test.for([
  [{ tools: ['Search'] }, 'roles.viewer.tools.0: "Search" matches nothing. Did you mean "search"?'],
  [{ tools: ['*'], deny: ['delete-user'] }, 'Did you mean "delete_user"?'],
  [
    { arguments: { execute_sql: { properties: { databse: { const: 'a' } } } } },
    '"execute_sql" has no argument "databse"',
  ],
  [{ arguments: { execute_sql: { properties: { database: { enums: ['a'] } } } } }, 'unknown keyword: "enums"'],
])('the role %j is refused', async ([viewer, cause]) => {
  const { url } = await startUpstream();
  await expect(
    createGateway({ ...policy(), roles: { admin: {}, viewer }, upstream: { url } }, { log() {} }),
  ).rejects.toThrow(cause);
});

test('a deny that was misspelt while the upstream was down still hides what it meant', async () => {
  const upstream = await startUpstream({ '*': ({ response }) => !!response.writeHead(503).end() });
  const { url, logs } = await start({ upstream: { url: upstream.url }, deny: ['delete-user'] });
  upstream.on['*'] = undefined;
  expect(await (await connect(url, 'any')).tools()).not.toContain('delete_user');
  expect(logs.map(({ event }) => event)).toEqual(['names_unchecked', 'policy_mistake']);
});

test('the file is read again when it changes, a bad one changes nothing, and the audit log has the truth', async () => {
  const upstream = await startUpstream();
  const config = { listen: 0, upstream: { url: upstream.url }, audit: 'audit.jsonl', ...policy() };
  const file = fileWith(stringify(config));
  const { url, gateway, logs } = await start(file);
  const [ada, bot] = [await connect(url, 'ada'), await connect(url, 'bot')];
  const [adas, bots] = [await ada.hear(), await bot.hear()];

  for (const [text, cause] of [
    [stringify(config).replace('- search', '- serach'), /gateway\.yaml:\d+: roles\.viewer\.tools\.0: .* "search"/],
    [stringify({ upstream: config.upstream }), /takes a restart/],
    ['', /must hold keys/],
  ]) {
    writeFileSync(file, text);
    await expect(gateway.reload()).rejects.toThrow(cause);
    expect([logs.at(-1).event, (await bot.tools()).length]).toEqual(['config_refused', 3]);
  }

  config.roles.viewer = { tools: ['search'], resources: ['doc://public/*'] };
  delete config.callers.ada;
  writeFileSync(`${file}.new`, stringify(config));
  renameSync(`${file}.new`, file);
  await eventually(() =>
    expect([adas.ended, bots.messages]).toEqual([
      true,
      [{ jsonrpc: '2.0', method: 'notifications/tools/list_changed' }],
    ]),
  );
  expect([(await ada.call('search')).status, (await bot.call('weather')).error.code]).toEqual([401, -32602]);

  const audit = join(dirname(file), 'audit.jsonl');
  const lines = readFileSync(audit, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.slice(-2)).toMatchObject([
    { reason: 'authentication_required' },
    { principalId: 'bot', name: 'weather', gate: 'policy' },
  ]);
  expect(statSync(audit).mode & 0o077).toBe(0);
});

test('it serves as a fetch handler, and only at its own host', async () => {
  const { gateway, bot } = await setUp();
  const body = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}';
  const ask = (origin) => gateway.fetch(new Request(`${origin}/mcp`, { method: 'POST', headers: bot.headers, body }));
  expect((await (await ask('http://localhost')).json()).result.tools).toHaveLength(3);
  expect((await ask('http://rebound.test')).status).toBe(403);
});
