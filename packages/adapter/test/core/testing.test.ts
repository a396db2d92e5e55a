import { createTestRig } from '@mcp-exposure/adapter/testing';
import { expect, test } from 'vitest';
import { ability, codeOf, serve } from './harness.js';

function rigged() {
  const rig = createTestRig();
  const served = serve(
    (registry) => {
      for (const name of ['a/on', 'a/off', 'a/denied']) registry.ability(ability(name));
    },
    { define: rig.defineServer, policy: { disabled: ['a-off'], tools: { deny: ['a-denied'] } } },
  );
  return { ...served, rig, hooks: rig.hooks };
}

test('the policy and outage hooks put back what was there', async () => {
  const { alice, hooks } = rigged();
  const before = await alice.tools();
  for (const tool of ['a-on', 'a-on', 'a-off']) await hooks.policy({ tool, hidden: true });
  expect(await alice.tools()).toEqual(before.filter((name) => name !== 'a-on'));
  for (const tool of ['a-on', 'a-off']) await hooks.policy({ tool, hidden: false });
  await hooks.outage({ failing: true });
  expect(codeOf(await alice.request('tools/list'))).toBe('policy_unavailable');
  await hooks.outage({ failing: false });
  expect(await alice.tools()).toEqual(before);
  expect(before.filter((name) => name.startsWith('a-'))).toEqual(['a-on']);
});

test('readings cover what ran, and are forgotten once read', async () => {
  const { alice, hooks } = rigged();
  await Promise.all([alice.call('a-on'), alice.call('a-off'), alice.execute('a/on')]);
  expect(await hooks.effects()).toEqual({ 'a-on': 1, 'a/on': 1 });
  expect(await hooks.holder()).toEqual({ during: ['server', 'server'], after: ['empty', 'empty'] });
  expect(await hooks.contexts()).toEqual([
    { ability: 'a/on', context: { server: 'test', principalId: 'alice', roles: [], siteId: null, path: 'execute' } },
  ]);
  expect([await hooks.holder(), await hooks.contexts()]).toEqual([{ during: [], after: [] }, []]);
});

test('the refusal hook gives the last code that a caller got, once', async () => {
  const { alice, hooks } = rigged();
  await alice.execute('a/off');
  await alice.call('a-on');
  expect([await hooks.refusal(), await hooks.refusal()]).toEqual([{ code: 'ability_not_public_mcp' }, { code: null }]);
});

test('over HTTP the hooks need their token, and the MCP handler does not serve them', async () => {
  const { alice, rig, handler } = rigged();
  const post = async (to, path, token, body = '{"paused":true}') => {
    const headers = { authorization: `Bearer ${token}` };
    return (await to.fetch(new Request(`http://localhost/hooks/${path}`, { method: 'POST', headers, body }))).status;
  };
  const hooks = rig.handler({ token: 'right' });
  expect(() => rig.handler({ token: '' })).toThrow('needs a "token"');
  expect(await post(handler, 'pause', 'right')).toBe(404);
  expect(await post(hooks, 'pause', 'wrong')).toBe(401);
  expect(await post(hooks, 'constructor', 'right')).toBe(404);
  expect(await post(hooks, 'pause', 'right', '{')).toBe(400);
  expect(codeOf(await alice.call('a-on'))).toBeUndefined();
  expect(await post(hooks, 'pause', 'right')).toBe(200);
  expect(codeOf(await alice.call('a-on'))).toBe('paused');
});
