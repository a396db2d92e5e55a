import { describe, expect, test } from 'vitest';
import { Secrets } from '../src/credentials/secrets.js';
import { applyLock, lockedItems, readLock, writeLock } from '../src/stored/lock.js';
import { endpoint, project } from './project.js';
import { smallServer } from './small-server.js';

const none = { tools: [], prompts: [], resources: [], abilities: [] };
const item = (kind, name, definition = {}) => ({ principal: 'viewer', kind, name, definition });
const listed = [item('tool', 'b'), item('tool', 'a'), item('tool', 'Z'), item('resource', 'doc://1')];

test('rewriting sorts, and keeps other principals and what was unlocked', async () => {
  const viewer = { tools: { gone: {}, b: { inputSchema: 'any' } }, resources: 'any' };
  const old = { version: 2, principals: { viewer, admin: { tools: ['x'] } } };
  const { path, read } = project({ 'l.json': `\uFEFF${JSON.stringify(old)}\r\n` });
  await writeLock(path('l.json'), ['viewer'], { listed, problems: [] });
  const principals = {
    admin: { ...none, tools: ['x'] },
    viewer: { tools: { Z: {}, a: {}, b: { inputSchema: 'any' } }, prompts: {}, resources: 'any', abilities: {} },
  };
  expect(read('l.json')).toBe(`${JSON.stringify({ version: 2, principals }, null, 2)}\n`);
});

test('records schemas and annotations without their prose, once for each way in which they are shown', async () => {
  const title = { type: 'string', default: { description: 'kept' } };
  const inputSchema = { title: 'Input', properties: { title: { ...title, description: 'The title.' } } };
  const tool = { description: 'Finds.', inputSchema, annotations: { title: 'Find', readOnlyHint: true } };
  const { path } = project();
  const all = [
    ...[tool, tool, { ...tool, outputSchema: { type: 'object' } }].map((shown) => item('tool', 'find', shown)),
    item('prompt', 'greet', { arguments: [{ name: 'who', description: 'Whom.' }] }),
    item('template', 'doc://{id}'),
    item('ability', 'shop/x', { input_schema: { type: 'object' }, meta: { annotations: { readonly: true } } }),
  ];
  await writeLock(path('l.json'), ['viewer'], { listed: all, problems: [] });
  const found = { name: 'find', inputSchema: { properties: { title } }, annotations: { readOnlyHint: true } };
  expect(lockedItems(await readLock(path('l.json')), new Secrets())).toEqual([
    item('tool', 'find', found),
    item('tool', 'find', { ...found, outputSchema: { type: 'object' } }),
    item('prompt', 'greet', { name: 'greet', arguments: [{ name: 'who', required: false }] }),
    item('template', 'doc://{id}', { uriTemplate: 'doc://{id}' }),
    item('ability', 'shop/x', { name: 'shop/x', inputSchema: { type: 'object' }, annotations: { readonly: true } }),
  ]);
});

test.each([
  [
    'a list was cut short',
    '{"version":1,"principals":{}}',
    ['for viewer, tools/list failed'],
    'could not be read whole',
  ],
  ['a later release wrote it', '{"version":3}', [], 'up to version 2'],
  ['it holds a note', '{"version":1,"principals":{},"note":"x"}', [], 'note'],
  ['it has a merge conflict', '<<<<<<< ours\n{}', [], 'not valid JSON'],
])('a lock is left as it is when %s', async (_name, content, problems, cause) => {
  const { path, read } = project({ 'l.json': content });
  await expect(writeLock(path('l.json'), ['viewer'], { listed, problems })).rejects.toThrow(cause);
  expect(read('l.json')).toBe(content);
});

test('invisible characters in a name are spelled out for the reviewer, and read back', async () => {
  const { path, read } = project();
  await writeLock(path('l.json'), ['viewer'], { listed: [item('tool', 'a\u202eb')], problems: [] });
  expect(read('l.json')).toContain(String.raw`"a\u202eb"`);
  expect((await readLock(path('l.json'))).principals.viewer.tools).toEqual({ 'a\u202eb': {} });
});

test('a principal may see what is locked, and an unknown one nothing', async () => {
  const viewer = { tools: 'any', resources: ['doc://a?key=${VIEWER_X_KEY}'] };
  const lock = await readLock(project({ 'l.json': { version: 1, principals: { viewer } } }).path('l.json'));
  const secrets = new Secrets();
  secrets.headers({ 'x-key': 'open-sesame' }, 'viewer');
  expect(applyLock({ name: 'viewer' }, lock, secrets).locked).toEqual({
    prompts: [],
    abilities: [],
    resources: expect.arrayContaining(['doc://a?key=open-sesame']),
  });
  expect(applyLock({ name: 'constructor' }, lock, secrets).locked).toEqual(none);
});

describe('a run with a lock file', () => {
  async function locked() {
    const { state, answer } = smallServer();
    const bearer = (name) => ({ headers: { Authorization: `Bearer \${${name}}` } });
    const config = { url: await endpoint(answer), principals: { admin: bearer('ADMIN'), viewer: bearer('VIEWER') } };
    const folder = project({ 'mcp-exposure.config.json': config }, { ADMIN: 'admin-token', VIEWER: 'viewer-token' });
    expect(await folder.run('matrix', '--lock')).toMatchObject({ code: 0 });
    const check = async (...flags) => JSON.parse((await folder.run('check', '--format', 'json', ...flags)).stdout);
    return { ...folder, state, check };
  }

  test('shows what has widened, and minds no rewording', async () => {
    const { state, run } = await locked();
    const [search] = state.viewer;
    search.description = 'Other words.';
    expect(await run('check', '--only', 'listing/expectations')).toMatchObject({ code: 0 });
    Object.assign(search.inputSchema.properties, { scope: { enum: ['own', 'all'], type: 'string' }, owner: {} });
    search.annotations = {};
    const { code, stdout } = await run('check', '--only', 'listing/expectations');
    expect(stdout).toContain('search: readOnlyHint was true, and is not set');
    expect(stdout).toContain('search: parameter scope: enum gains "all"');
    expect(stdout).toContain('search: new parameter owner');
    expect(code).toBe(1);
  });

  test("tries others' tools with the least privileged token alone", async () => {
    const { state, env, check } = await locked();
    env.ADMIN = '';
    expect(await check()).toMatchObject({
      status: 'pass',
      absent: ['admin'],
      coverage: { tools: { hidden: 1, tried: 1 } },
    });
    state.gated = false;
    const { status, checks } = await check('--only', 'enforcement/call');
    expect([status, checks[0].findings]).toMatchObject(['fail', [{ principal: 'viewer', items: ['export'] }]]);
    expect(state.ran).toContain('viewer export {"month":"jan"}');
  });

  const says = (data) => ({ content: [{ type: 'text', text: JSON.stringify(data) }], structuredContent: data });
  const error = { code: 7, message: 'Not for you' };
  test.each([
    [
      'fail',
      says({
        page: 1,
        users: [
          { id: 1, name: 'Ann' },
          { id: 2, name: 'Bob' },
        ],
      }),
    ],
    ['fail', says({ names: ['Ann'], total: 1 }), ['names', 'total']],
    ['fail', says({ host: 'db1', user: 'app', port: 5432 }), ['host', 'user', 'port']],
    ['inconclusive', says({ message: 'Not for you', role: 'admin', status: 403 }), ['message', 'role', 'status']],
    ['inconclusive', says({ result: 'Not for you' }), ['result']],
    ['inconclusive', says({ names: [], total: 0 }), ['names', 'total']],
    [
      'inconclusive',
      says({
        error: 'Upgrade',
        plans: [
          { id: 1, price: 5 },
          { id: 2, price: 9 },
        ],
      }),
    ],
    ['inconclusive', says({ errors: [error, error] })],
  ])('with one token, a hidden tool without arguments is %s if it answers %j', async (status, result, required) => {
    const { state, env, run, check } = await locked();
    Object.assign(
      state.admin[1],
      { inputSchema: { type: 'object', required: [] } },
      required && { outputSchema: { type: 'object', required } },
    );
    await run('matrix', '--lock');
    Object.assign(state, { gated: false, results: { export: result } });
    env.ADMIN = '';
    expect(await check('--only', 'enforcement/call')).toMatchObject({ status });
  });

  test('the line that would settle an answer holds no part of a credential', async () => {
    const { state, env, run } = await locked();
    state.admin[1].inputSchema = { type: 'object', required: [] };
    await run('matrix', '--lock');
    const content = [{ type: 'text', text: 'Set API_KEY=kettle7.lid42spout today' }];
    Object.assign(state, { gated: false, results: { export: { content } } });
    env.ADMIN = '';
    const { stdout } = await run('check', '--only', 'enforcement/call');
    expect(stdout).toContain("refusals: ['Set API_KEY=${SERVER_API_KEY} today']");
    expect(stdout).not.toContain('kettle');
  });

  test('stands in for a principal whose client certificate is not there', async () => {
    const { read, write, check } = await locked();
    const config = JSON.parse(read('mcp-exposure.config.json'));
    config.principals.admin = { tls: { cert: 'admin.pem' } };
    write('mcp-exposure.config.json', config);
    expect(await check('--only', 'enforcement/call')).toMatchObject({ status: 'pass', absent: ['admin'] });
  });

  test('calls no tool that the lock does not record as read-only', async () => {
    const { state, env, run, check } = await locked();
    state.admin[1].annotations = {};
    await run('matrix', '--lock');
    Object.assign(state, { gated: false, ran: [] });
    env.ADMIN = '';
    expect(await check()).toMatchObject({ status: 'inconclusive' });
    expect(state.ran.filter((line) => line.includes('export'))).toEqual([]);
  });

  test('still needs the least privileged token, and every token to write the lock', async () => {
    const { env, run } = await locked();
    env.VIEWER = '';
    expect(await run('check')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/VIEWER is empty\n.*stands in only for/),
    });
    Object.assign(env, { VIEWER: 'viewer-token', ADMIN: '' });
    expect(await run('matrix', '--lock')).toMatchObject({ code: 2, stderr: expect.stringContaining('ADMIN is empty') });
  });
});
