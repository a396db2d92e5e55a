// One set of tests for every mount.
import { memoryStore, Unavailable } from '@mcp-exposure/adapter';
import { describe, expect, test, vi } from 'vitest';
import { prompt, resource, secrets, template, tool } from '../guard/servers.js';
import { codeOf } from '../guard/wire.js';
import { MOUNTS, start } from './mounts.js';

const writes = { annotations: {} };
const TOOLS = [
  tool('search'),
  tool('edit', writes),
  { ...tool('purge'), tier: 'admin' },
  { ...tool('billing'), capability: 'billing' },
  { ...tool('debug'), tags: ['internal'] },
  tool('beta'),
];
const POLICY = { tier: 'write', disabled: ['beta'], tools: { deny: ['tag:internal'] } };
const toolsOf = async (caller) => (await caller.tools()).filter((name) => name !== 'get-site-info');
const countsOf = async (caller) => (await caller.call('get-site-info', {})).result.structuredContent.tools;
const bySite = ({ headers }) => ({ id: 'ann', siteId: headers.get('authorization').slice('Bearer '.length) });
const hears = (stream, heard) =>
  vi.waitFor(() => expect(stream.heard()).toEqual(heard), { interval: 2, timeout: 20_000 });
const never = () => new Promise(() => {});

describe.each(MOUNTS)('$name', (mount) => {
  test('an empty policy hides nothing, whatever the annotations', async () => {
    const viewer = await start(mount, TOOLS.slice(0, 2)).as();
    expect(await toolsOf(viewer)).toEqual(['search', 'edit']);
    expect(viewer.greeting.result.instructions).toBe('Hello.');
  });

  test('lists, refusals, counts and instructions follow from the gates', async () => {
    const { as, ran } = start(mount, TOOLS, POLICY);
    const viewer = await as();
    expect(await toolsOf(viewer)).toEqual(['search', 'edit']);
    const codes = {
      debug: 'ability_not_public_mcp',
      billing: 'capability_denied',
      beta: 'tool_disabled',
      purge: 'tier_denied',
    };
    for (const [name, code] of Object.entries(codes)) expect(codeOf(await viewer.call(name, { q: 1 }))).toBe(code);
    expect(ran).toEqual([]);
    expect(await countsOf(viewer)).toEqual({ visible: 3, total: 7, policy: 1, capability: 1, disabled: 1, tier: 1 });
    expect(viewer.greeting.result.instructions).toMatch(
      /^Hello\.\n\n1 tool is not offered.*1 tool needs a higher tier/,
    );
  });

  test("a credential's scope caps the tier", async () => {
    const viewer = await start(mount, TOOLS, {}, { authenticate: () => ({ id: 'a', scopes: ['mcp:read'] }) }).as();
    expect(codeOf(await viewer.call('edit'))).toBe('insufficient_scope');
  });

  test("the owner's controls hold from the next request", async () => {
    const { as, controls, ran } = start(mount, TOOLS, POLICY);
    const viewer = await as();
    await controls.setTier('read');
    await controls.setEnabled('beta', true);
    await controls.setPaused(true);
    expect(await toolsOf(viewer)).toEqual(['search', 'beta']);
    for (const name of ['search', 'debug', 'nothing']) expect(codeOf(await viewer.call(name))).toBe('paused');
    expect((await as()).greeting.result.instructions).toMatch(/^This server is paused/);
    expect(codeOf(await viewer.read('app://any'))).toBe('paused');
    await controls.setPaused(false);
    await viewer.call('beta');
    expect(ran).toEqual(['beta']);
  });

  test('a site narrows the lists, calls, counts and announcements of its own callers only', async () => {
    const { as, controls } = start(mount, TOOLS, POLICY, { authenticate: bySite });
    const [acme, globex] = [await as('acme'), await as('globex')];
    const [ours, theirs] = [await acme.listen(), await globex.listen()];
    await controls.site('acme').setTier('read');
    await hears(ours, ['tools']);
    await controls.site('globex').setTier('admin');
    await controls.site('globex').setEnabled('beta', true);
    expect([await toolsOf(acme), await toolsOf(globex)]).toEqual([['search'], ['search', 'edit']]);
    expect([(await countsOf(acme)).tier, (await countsOf(globex)).tier]).toEqual([2, 1]);
    await controls.site('acme').setPaused(true);
    expect([codeOf(await acme.call('search')), codeOf(await globex.call('search'))]).toEqual(['paused', undefined]);
    expect(theirs.heard()).toEqual([]);
  });

  test('setPolicy holds at once and is announced, and a wrong one leaves the old in force', async () => {
    const { as, controls } = start(mount, TOOLS, POLICY);
    const viewer = await as();
    const stream = await viewer.listen();
    await controls.setPolicy({ tier: 'read', disabled: ['search'] });
    await hears(stream, ['tools']);
    await expect(controls.setPolicy({ tool: {} })).rejects.toThrow('unknown key "tool"');
    await expect(controls.setPolicy({ tools: { deny: ['serach'] } })).rejects.toThrow('Did you mean "search"?');
    expect(await toolsOf(viewer)).toEqual(['debug', 'beta']);
  });

  test('a function for whole lists is asked once, and sees descriptions and annotations', async () => {
    const visibleAll = vi.fn(async (items) => items.map(({ annotations }) => annotations?.readOnlyHint === true));
    const viewer = await start(mount, [tool('search', { description: 'Finds.' }), tool('edit', writes)], {
      tools: { visibleAll },
    }).as();
    visibleAll.mockClear();
    expect(await toolsOf(viewer)).toEqual(['search']);
    expect(visibleAll).toHaveBeenCalledOnce();
    expect(visibleAll.mock.calls[0][0]).toContainEqual(
      expect.objectContaining({ name: 'search', description: 'Finds.' }),
    );
  });

  test.each([
    ['finds no one', () => undefined, 401],
    ['throws', () => Promise.reject(new Error('bad signature')), 401],
    ['gives scopes as one string', () => ({ id: 'a', scopes: 'mcp:admin' }), 401],
    ['is unavailable', () => Promise.reject(new Unavailable()), 503],
  ])('when authenticate %s, the request is turned away and audited', async (_, authenticate, status) => {
    const { as, audit } = start(mount, TOOLS, {}, { authenticate });
    const { greeting } = await as();
    const reason = status === 401 ? 'authentication_required' : 'unavailable';
    expect([greeting.status, codeOf(greeting)]).toEqual([status, reason]);
    expect(greeting.headers['www-authenticate']?.slice(0, 6)).toBe(status === 401 ? 'Bearer' : undefined);
    expect(audit).toMatchObject([{ outcome: 'refused', reason }]);
  });

  test.each([
    ['throws', () => Promise.reject(new Error('database is down'))],
    ['hangs', never],
  ])('a policy that %s for some items is an outage, alike for hidden and missing names', async (_, failure) => {
    let down = false;
    const visible = (item, context) =>
      down && item.name.includes('secret') ? failure() : secrets.visible(item, context);
    const items = [
      tool('open'),
      tool('secret'),
      prompt('open'),
      prompt('secret'),
      resource('app://open'),
      resource('app://secret'),
    ];
    const policy = {
      tools: { visible },
      prompts: { visible },
      resources: { visible },
      timeoutMs: 5,
      disclosure: 'conceal',
    };
    const { as, ran, log } = start(mount, items, policy);
    const viewer = await as();
    down = true;
    const about = (name) => [
      ['tools/call', { name }],
      ['prompts/get', { name }],
      ['resources/read', { uri: `app://${name}` }],
    ];
    for (const request of [['tools/list'], ...about('secret'), ...about('missing')]) {
      const { status, error } = await viewer.send(...request);
      expect(error).toEqual({
        code: -32603,
        message: expect.not.stringContaining('database'),
        data: { code: 'policy_unavailable' },
      });
      expect(status).toBe(mount.own || mount.modern ? 503 : 200);
    }
    expect(ran).toEqual([]);
    expect(log[0]).toMatchObject({ event: 'policy_failed' });
  });

  test('a policy that gives no boolean denies, and a log that throws tells the caller nothing', async () => {
    const log = vi.fn(() => {
      throw new Error('the disk is full');
    });
    const stderr = vi.spyOn(console, 'error').mockImplementation(() => {});
    const viewer = await start(mount, TOOLS, { tools: { visible: () => 'yes' } }, { log }).as();
    expect(await viewer.tools()).toEqual([]);
    expect(codeOf(await viewer.call('search'))).toBe('ability_not_public_mcp');
    expect(log).toHaveBeenCalledWith(expect.objectContaining({ event: 'policy_failed' }));
    stderr.mockRestore();
  });

  test('nothing is listed or run while the store fails', async () => {
    const store = memoryStore();
    const { as, ran } = start(mount, TOOLS, {}, { store });
    const viewer = await as();
    vi.spyOn(store, 'read').mockRejectedValue(new Error('down'));
    expect(codeOf(await viewer.send('tools/list'))).toBe('store_unavailable');
    expect(codeOf(await viewer.call('search'))).toBe('store_unavailable');
    expect(ran).toEqual([]);
  });

  test('overlapping callers each get their own view under a slow policy', async () => {
    const visible = async (item, context) => {
      await new Promise((resolve) => setTimeout(resolve, context.principal.id.length));
      return secrets.visible(item, context);
    };
    const { as } = start(mount, [resource('app://open'), template('app://secret/{q}', ['1'])], {
      resources: { visible },
    });
    const callers = [await as('admin'), await as('viewer')];
    const sending = Array.from({ length: 8 }, (_, id) => callers[id % 2].send('resources/list', {}, { id }));
    const sizes = (await Promise.all(sending)).map(({ result }) => result.resources.length);
    expect(sizes).toEqual(sizes.map((_, id) => 2 - (id % 2)));
  });

  test.each([
    ['a capability', [{ ...resource('app://docs/secret'), capability: 'ops' }], {}],
    ['a tag', [{ ...resource('app://docs/secret'), tags: ['ops'] }], { resources: { deny: ['tag:ops'] } }],
    ['a rule alone', [], { resources: { deny: ['app://docs/secret'] } }],
    ['a hidden template', [{ ...template('app://docs/sec{q}', []), capability: 'ops' }], {}],
  ])('a visible template neither serves, lists nor suggests a URI that is hidden by %s', async (_, hidden, policy) => {
    const { as, ran } = start(mount, [template('app://docs/{q}', ['open', 'secret']), ...hidden], policy);
    const viewer = await as();
    for (const last of ['secret', '%73ecret', 'x/../secret', 'secret?a', 'secret#a', 'secret/']) {
      expect((await viewer.read(`app://docs/${last}`)).error.message).toContain('not found');
    }
    expect(ran).toEqual([]);
    expect((await viewer.read('app://docs/open')).result.contents).toHaveLength(1);
    expect((await viewer.send('resources/list')).result.resources).toEqual([{ name: 'open', uri: 'app://docs/open' }]);
    const completing = { ref: { type: 'ref/resource', uri: 'app://docs/{q}' }, argument: { name: 'q', value: '' } };
    const { completion } = (await viewer.send('completion/complete', completing)).result;
    expect(completion).toEqual({ values: ['open'], total: 1, hasMore: false });
  });

  test('a hidden catch-all does not take a visible resource with it', async () => {
    const viewer = await start(mount, [resource('app://help'), template('app://{+q}', [])], {
      resources: { allow: ['app://help'] },
    }).as();
    expect((await viewer.read('app://help')).result.contents).toHaveLength(1);
    expect((await viewer.read('app://other')).error.message).toContain('not found');
  });

  test("an update reaches only a subscriber whom the template's own handler serves", async () => {
    const { as, touch } = start(mount, [{ ...template('app://cards/{q}', []), refuses: (q, caller) => q !== caller }]);
    const stream = await (await as()).listen(['app://cards/admin', 'app://cards/viewer']);
    await touch('app://cards/admin');
    await touch('app://cards/viewer');
    await hears(stream, ['app://cards/viewer']);
  });

  test('a method that is not in the table is refused, unless the policy names it', async () => {
    const refused = await (await start(mount, TOOLS).as()).send('shop/custom');
    expect([refused.error.code, refused.status]).toEqual([-32601, mount.modern ? 404 : 200]);
    const named = await (await start(mount, TOOLS, { methods: ['shop/*'] }).as()).send('shop/custom');
    expect(named.result?.custom).toBe(mount.own ? undefined : true);
  });

  test('each decision leaves one audit event, with the true reason', async () => {
    const items = [...TOOLS, { ...prompt('plan'), capability: 'staff' }, { ...resource('app://pay'), tier: 'admin' }];
    const { as, audit } = start(mount, items, { ...POLICY, disclosure: 'conceal' }, { authenticate: bySite });
    const acme = await as('acme');
    await acme.tools();
    for (const name of ['search', 'debug', 'beta', 'nothing']) await acme.call(name);
    await acme.send('prompts/get', { name: 'plan' });
    await acme.read('app://pay');

    expect(
      audit.map(({ method, kind, name, outcome, reason, gate }) =>
        [method, kind, name, outcome, reason, gate].join(' ').trim(),
      ),
    ).toEqual([
      'tools/list   allowed',
      'tools/call tool search allowed',
      'tools/call tool debug refused ability_not_public_mcp policy',
      'tools/call tool beta refused tool_disabled disabled',
      'tools/call tool nothing refused not_found',
      'prompts/get prompt plan refused capability_denied capability',
      'resources/read resource app://pay refused tier_denied tier',
    ]);
    for (const event of audit) expect(event).toMatchObject({ serverId: 'shop', principalId: 'ann', siteId: 'acme' });
  });

  test.each([
    [{ tools: { deny: ['biling_export'] } }, 'billing_export'],
    [{ tools: { deny: ['Billing-*'] } }, 'billing_export'],
    [{ tools: { deny: ['tag:intenral'] } }, 'tag:internal'],
    [{ disabled: ['billing-export'] }, 'billing_export'],
    [{ resources: { deny: ['at app://pay'] } }, 'app://pay'],
  ])('the near miss in %j is an error with the name that was meant, and opens nothing', async (policy, meant) => {
    const items = [tool('search'), { ...tool('billing_export'), tags: ['internal'] }, resource('app://pay')];
    let served: ReturnType<typeof start>;
    try {
      served = start(mount, items, policy);
      const viewer = await served.as();
      await (policy.resources ? viewer.read(meant) : viewer.call('billing_export'));
    } catch (error) {
      expect(error.message).toContain(`Did you mean "${meant}"?`);
      return;
    }
    expect(served.log).toMatchObject([
      { event: 'policy_mistake', message: expect.stringContaining(`Did you mean "${meant}"?`) },
    ]);
    expect(served.ran).toEqual([]);
  });

  test('any other rule that matches nothing is logged once, and a near miss in setEnabled rejects', async () => {
    const { as, log, controls } = start(mount, TOOLS.slice(0, 2), { tools: { deny: ['drop_*'] } });
    const viewer = await as();
    expect([await toolsOf(viewer), await toolsOf(viewer)].flat()).toHaveLength(4);
    expect(log).toMatchObject([{ event: 'unmatched_rule', message: expect.stringContaining('"drop_*"') }]);
    await expect(controls.setEnabled('Search', false)).rejects.toThrow('Did you mean "search"?');
  });
});
