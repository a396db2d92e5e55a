import { memoryStore } from '@mcp-exposure/adapter';
import { createGuard, guard } from '@mcp-exposure/adapter/guard';
import { describe, expect, test, vi } from 'vitest';
import { authenticate, buildServer, POLICY, resource, SETUPS, template, tool, WITH_SESSIONS } from './servers.js';
import { codeOf, connect } from './wire.js';

const writes = { annotations: {} };
const TOOLS = [
  tool('search'),
  tool('edit', writes),
  tool('purge', writes),
  tool('billing'),
  tool('debug'),
  tool('beta'),
];
const OPTIONS = {
  authenticate,
  tier: 'write',
  disabled: ['beta'],
  tools: { deny: ['tag:internal'] },
  items: { 'deb*': { tags: ['internal'] }, billing: { capability: 'billing' }, purge: { tier: 'admin' } },
  siteInfo: true,
};

describe.each(SETUPS)('$name', ({ sdk, serve, modern }) => {
  async function start(options, items = TOOLS) {
    const ran = [];
    const rules = createGuard(options);
    const build = () =>
      guard(buildServer(sdk, items, { instructions: 'Hello.', ran: (name) => ran.push(name) }), rules);
    const fetch = serve(build);
    return { ran, rules, as: (as) => connect(fetch, { modern, as }) };
  }

  test('an empty policy hides nothing, whatever the annotations', async () => {
    const anyone = await (await start({})).as('');
    expect(await anyone.tools()).toEqual(TOOLS.map(({ name }) => name));
    expect(anyone.greeting.result.instructions).toBe('Hello.');
  });

  test('lists, refusals, counts and instructions follow from the gates', async () => {
    const { as, ran } = await start(OPTIONS);
    const viewer = await as('viewer');
    expect(await viewer.tools()).toEqual(['search', 'edit', 'get-site-info']);
    const codes = {
      debug: 'ability_not_public_mcp',
      billing: 'capability_denied',
      beta: 'tool_disabled',
      purge: 'tier_denied',
    };
    for (const [name, code] of Object.entries(codes)) expect(codeOf(await viewer.call(name, { q: 1 }))).toBe(code);
    expect(ran).toEqual([]);
    const { tools } = (await viewer.call('get-site-info', {})).result.structuredContent;
    expect(tools).toEqual({ visible: 3, total: 7, policy: 1, capability: 1, disabled: 1, tier: 1 });
    expect(viewer.greeting.result.instructions).toMatch(
      /^Hello\.\n\n1 tool is not offered.*1 tool needs a higher tier/,
    );
  });

  test("a credential's scope caps the tier", async () => {
    const viewer = await (await start({ authenticate: () => ({ id: 'a', scopes: ['mcp:read'] }) })).as('a');
    expect(codeOf(await viewer.call('edit'))).toBe('insufficient_scope');
  });

  test("the owner's controls hold from the next request", async () => {
    const { as, rules, ran } = await start(OPTIONS);
    const viewer = await as('viewer');
    await rules.setTier('read');
    await rules.setEnabled('beta', true);
    await rules.setPaused(true);
    expect(await viewer.tools()).toEqual(['search', 'beta', 'get-site-info']);
    for (const name of ['search', 'debug', 'nothing']) expect(codeOf(await viewer.call(name))).toBe('paused');
    expect((await as('viewer')).greeting.result.instructions).toMatch(/^This server is paused/);
    expect(codeOf(await viewer.read('app://any'))).toBe('paused');
    await rules.setPaused(false);
    await viewer.call('beta');
    expect(ran).toEqual(['beta']);
  });

  test.each([
    ['finds no one', () => undefined],
    ['throws', () => Promise.reject(new Error('bad signature'))],
    ['gives scopes as one string', () => ({ id: 'a', scopes: 'mcp:admin' })],
  ])('a request gets 401 when authenticate %s', async (_, failing) => {
    const { greeting } = await (await start({ authenticate: failing, log() {} })).as('viewer');
    expect(greeting).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer' } });
    expect(codeOf(greeting)).toBe('authentication_required');
  });

  test.each([
    ['throws', () => Promise.reject(new Error('database is down'))],
    ['hangs', () => new Promise(() => {})],
    ['answers with a string', () => 'yes'],
  ])('a policy that %s denies, and only the log says why', async (_, visible) => {
    const log = vi.fn();
    const { as, ran } = await start({ tools: { visible }, timeoutMs: 10, log });
    const viewer = await as('viewer');
    expect(await viewer.tools()).toEqual([]);
    expect(codeOf(await viewer.call('search'))).toBe('ability_not_public_mcp');
    expect(ran).toEqual([]);
    expect(log).toHaveBeenCalledWith(expect.objectContaining({ event: 'policy_failed' }));
  });

  test('nothing is listed or run while the store fails', async () => {
    const store = memoryStore();
    const { as, ran } = await start({ store, log() {} });
    const viewer = await as('viewer');
    vi.spyOn(store, 'read').mockRejectedValue(new Error('down'));
    expect(codeOf(await viewer.send('tools/list'))).toBe('store_unavailable');
    expect(codeOf(await viewer.call('search'))).toBe('store_unavailable');
    expect(ran).toEqual([]);
  });

  test('overlapping callers each get their own view under a slow policy', async () => {
    const visible = async (item, context) => {
      await new Promise((resolve) => setTimeout(resolve, context.principal.id.length));
      return POLICY.tools.visible(item, context);
    };
    const items = [resource('app://open'), template('app://secret/{q}', ['1'])];
    const { as } = await start({ authenticate, resources: { visible } }, items);
    const callers = [await as('admin'), await as('viewer')];
    const sending = Array.from({ length: 20 }, (_, id) => callers[id % 2].send('resources/list', {}, { id }));
    const sizes = (await Promise.all(sending)).map(({ result }) => result.resources.length);
    expect(sizes).toEqual(sizes.map((_, id) => 2 - (id % 2)));
  });

  test("a server's own list handler is filtered, and what it never registered is reported", async () => {
    const log = vi.fn();
    const tools = ['open', 'secret', 'stray'].map((name) => ({ name, inputSchema: { type: 'object' } }));
    const build = () => {
      const mcp = guard(buildServer(sdk, [tool('open'), tool('secret')]), { ...POLICY, log });
      sdk.handle(mcp, 'tools/list', () => ({ tools }));
      return mcp;
    };
    expect(await (await connect(serve(build), { modern })).tools()).toEqual(['open']);
    expect(log.mock.calls[0][0].message).toContain('"stray" is not registered');
  });
});

describe.each(WITH_SESSIONS)('$name', ({ sdk, serve }) => {
  test("another caller cannot use, listen on or end someone's session", async () => {
    const fetch = serve(() => guard(buildServer(sdk, [tool('secret')]), POLICY));
    const admin = await connect(fetch, { as: 'admin' });
    const viewer = await connect(fetch, { session: admin.session });
    expect(await viewer.send('tools/list')).toMatchObject({ status: 404, error: { message: 'Session not found' } });
    for (const method of ['GET', 'DELETE']) expect((await viewer.open(method)).status).toBe(404);
    expect(await admin.tools()).toEqual(['secret']);
  });

  test("rights come from each request's own credential", async () => {
    const byToken = ({ headers }) => ({ id: 'ann', scopes: [headers.get('authorization').slice(7)] });
    const fetch = serve(() => guard(buildServer(sdk, [tool('edit', writes)]), { authenticate: byToken }));
    const wide = await connect(fetch, { as: 'mcp:write' });
    const narrow = await connect(fetch, { as: 'mcp:read', session: wide.session });
    expect([await wide.tools(), await narrow.tools()]).toEqual([['edit'], []]);
  });
});
