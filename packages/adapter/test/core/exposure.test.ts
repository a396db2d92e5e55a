import { AsyncResource } from 'node:async_hooks';
import { cacheExposure, createRegistry, currentServer } from '@mcp-exposure/adapter';
import { describe, expect, test } from 'vitest';
import { ability, codeOf, GET_INFO, latch, serve } from './harness.js';

const alice = { id: 'alice', roles: ['editor'], siteId: 'one', attributes: { plan: 'free' } };

test('the three tools give a filter one frozen context, which differs only in path', async () => {
  const contexts = [];
  const served = serve((registry) => registry.ability(ability('a/b')), {
    principals: { alice },
    filters: [(exposed, _, context) => contexts.push(context) > 0 && exposed],
  });
  await served.alice.abilities();
  await served.alice.call(GET_INFO, { ability_name: 'a/b' });
  await served.alice.execute('a/b');

  const shared = {
    server: served.server,
    principalId: 'alice',
    roles: ['editor'],
    siteId: 'one',
    attributes: { plan: 'free' },
  };
  expect(contexts).toEqual(['discover', 'get_info', 'execute'].map((path) => ({ ...shared, path })));
  for (const context of contexts) {
    expect(context.server).toBe(served.server);
    expect([Object.isFrozen(context), Object.isFrozen(context.roles)]).toEqual([true, true]);
  }
});

test('one registry exposes differently by server, by path and outside a request', async () => {
  const registry = createRegistry();
  registry.ability(ability('a/b', { public: false }));
  registry.ability(ability('a/open'));
  registry.filter(async (exposed, _, { server, path }) =>
    server ? server.id === 'ops' || path === 'discover' : exposed,
  );
  const [site, ops] = ['site', 'ops'].map((id) => serve(undefined, { registry, id }).alice);

  expect(await site.abilities()).toContain('a/b');
  expect(codeOf(await site.execute('a/b'))).toBe('ability_not_public_mcp');
  expect((await ops.execute('a/b')).result.isError).toBe(false);
  expect((await registry.exposed(alice)).map(({ name }) => name)).toEqual(['a/open']);
});

describe('cacheExposure', () => {
  test('asks again when any one dimension differs, and after a policy change', async () => {
    let asked = 0;
    const filter = cacheExposure(async () => ++asked > 0);
    let before = true;
    const registry = createRegistry();
    for (const name of ['a/b', 'a/c']) registry.ability(ability(name));
    const principals = {
      alice,
      id: { ...alice, id: 'x' },
      roles: { ...alice, roles: [] },
      site: { ...alice, siteId: 'two' },
      plan: { ...alice, attributes: { plan: new Set(['pro']) } },
      other: { ...alice, attributes: { plan: new Set(['free']) } },
    };
    const [one, two] = [1, 2].map(() => serve(undefined, { registry, principals, filters: [() => before, filter] }));

    const variations = [
      () => one.alice.execute('a/b'),
      () => one.alice.execute('a/c'),
      () => one.alice.call(GET_INFO, { ability_name: 'a/b' }),
      () => two.alice.execute('a/b'),
      ...['id', 'roles', 'site', 'plan', 'other'].map((token) => () => one.as(token).execute('a/b')),
    ];
    for (const request of [...variations, ...variations]) await request();
    expect(asked).toBe(9);
    before = false;
    await one.alice.execute('a/b');
    await one.server.policyChanged();
    await one.alice.execute('a/b');
    expect(asked).toBe(11);
  });

  test('does not remember a failure', async () => {
    let asked = 0;
    const filter = cacheExposure(() => (++asked === 1 ? Promise.reject(new Error('down')) : true));
    const served = serve((registry) => registry.ability(ability('a/b')), { filters: [filter] });
    expect(codeOf(await served.alice.execute('a/b'))).toBe('policy_unavailable');
    expect((await served.alice.execute('a/b')).result.isError).toBe(false);
  });
});

describe('the current server', () => {
  /** `later` reads the holder as a timer left by the handler would. */
  function watching(finish = () => undefined) {
    const entered = latch();
    const seen = {};
    const note = (value) => async () => {
      await null;
      Object.assign(seen, { during: currentServer(), later: AsyncResource.bind(currentServer) });
      entered.open();
      await finish();
      return value;
    };
    const served = serve((registry) => {
      registry.ability(ability('a/b', { handler: note('text') }));
      registry.prompt({ name: 'p', arguments: { a: { complete: note([]) } }, handler: note('text') });
      registry.resource({ uri: 'app://r', name: 'r', handler: note('text') });
    });
    return { ...served, seen, entered };
  }

  const requests = [
    ['tools/call', { name: 'a-b' }],
    ['prompts/get', { name: 'p' }],
    ['resources/read', { uri: 'app://r' }],
    ['completion/complete', { ref: { type: 'ref/prompt', name: 'p' }, argument: { name: 'a', value: '' } }],
  ];

  describe.each(requests)('in %s is the very server, and is empty after', (method, params) => {
    test.each([
      ['success', () => undefined],
      ['an error', () => Promise.reject(new Error('no'))],
    ])('%s', async (_, finish) => {
      const { alice, server, seen } = watching(finish);
      await alice.request(method, params);
      expect(seen.during).toBe(server);
      expect([seen.later(), currentServer()]).toEqual([undefined, undefined]);
    });

    test.each(['a cancellation', 'a disconnect'])('%s, while the handler goes on', async (ending) => {
      const { alice, server, seen, entered } = watching(() => new Promise(() => {}));
      const session = await alice.open();
      const connection = new AbortController();
      const answer = session.request(method, params, { id: 9, signal: connection.signal });
      await entered.opened;
      expect(seen.later()).toBe(server);
      if (ending === 'a disconnect') connection.abort();
      else await session.post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 9 } });
      expect(await answer).toBeUndefined();
      expect(seen.later()).toBeUndefined();
    });
  });

  test("another session's cancellation with the same id cancels nothing", async () => {
    const release = latch();
    const { alice, bob, entered } = watching(() => release.opened);
    const answer = (await alice.open()).call('a-b');
    await entered.opened;
    await (await bob.open()).post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
    release.open();
    expect((await answer).result.isError).toBe(false);
  });
});
