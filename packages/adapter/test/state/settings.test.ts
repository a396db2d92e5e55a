import { memoryStore } from '@mcp-exposure/adapter';
import { createGuard } from '@mcp-exposure/adapter/guard';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ability, codeOf, serve } from '../core/harness.js';
import { ownStore } from './stores.js';

const principals = { ann: { id: 'ann', siteId: 'acme' }, gus: { id: 'gus', siteId: 'globex' } };

function deploy(store, policy = {}) {
  const register = (registry) => {
    registry.ability(ability('shop/list'));
    registry.ability(ability('shop/edit', { tier: 'write' }));
  };
  return serve(register, { store, policy, principals });
}
const codes = (caller) => Promise.all(['shop-list', 'shop-edit'].map(async (name) => codeOf(await caller.call(name))));
const OPEN = [undefined, undefined];

describe('a later deployment', () => {
  test.each([
    ['a lower tier wins over a raised one', { tier: 'write' }, ['setTier', 'admin'], { tier: 'read' }, 'tier_denied'],
    ['the same tier leaves a raised one', { tier: 'read' }, ['setTier', 'write'], { tier: 'read' }, undefined],
    ['a higher tier leaves a lowered one', { tier: 'write' }, ['setTier', 'read'], { tier: 'admin' }, 'tier_denied'],
    ['a lower tier leaves one lower still', { tier: 'admin' }, ['setTier', 'read'], { tier: 'write' }, 'tier_denied'],
    [
      '`disabled` wins over a switch that is on',
      {},
      ['setEnabled', 'shop-edit', true],
      { disabled: ['shop/edit'] },
      'tool_disabled',
    ],
    [
      'the same `disabled` leaves a switch on',
      { disabled: ['shop/edit'] },
      ['setEnabled', 'shop-edit', true],
      { disabled: ['shop/edit'] },
      undefined,
    ],
    [
      'no `disabled` leaves a switch off',
      { disabled: ['shop/edit'] },
      ['setEnabled', 'shop-edit', false],
      {},
      'tool_disabled',
    ],
    ['nothing undoes a pause', {}, ['setPaused', true], { tier: 'admin' }, 'paused'],
  ])('%s', async (_, before, [control, ...input], after, code) => {
    const store = ownStore();
    await deploy(store, { tier: 'write', ...before }).server[control](...input);
    expect(codeOf(await deploy({ ...store }, { tier: 'write', ...after }).alice.call('shop-edit'))).toBe(code);
  });

  test('is not a script that only holds the controls', async () => {
    const store = memoryStore();
    const { server, alice } = deploy(store, { tier: 'write', disabled: ['shop-edit'] });
    await server.setEnabled('shop-edit', true);
    await deploy(store).server.setPaused(false);
    expect(await codes(alice)).toEqual(OPEN);
  });

  test('wins over a toggle in format v1, once that has been opened', async () => {
    const store = memoryStore();
    await store.write('settings', 'test', { tier: 'admin', revision: 'r' });
    expect(await codes(deploy(store, { tier: 'write' }).alice)).toEqual(OPEN);
    expect(await codes(deploy(store, { tier: 'read' }).alice)).toEqual([undefined, 'tier_denied']);
  });

  test('wins when it restores what held at the time of the toggle, and the owner can override it again', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const store = memoryStore();
    await deploy(store, { tier: 'read' }).server.setTier('write');
    vi.advanceTimersByTime(1000);
    expect(await codes(deploy(store, { tier: 'admin' }).alice)).toEqual(OPEN);
    vi.advanceTimersByTime(1000);
    const { server, alice } = deploy(store, { tier: 'read' });
    expect(await codes(alice)).toEqual([undefined, 'tier_denied']);
    await server.setTier('write');
    expect(await codes(alice)).toEqual(OPEN);
  });
});

test('a reset gives the named settings, or all, back to the policy on every replica', async () => {
  const store = ownStore();
  const [{ server }, { alice }] = [deploy(store, { tier: 'write' }), deploy({ ...store }, { tier: 'write' })];
  await Promise.all([server.setPaused(true), server.setTier('read'), server.setEnabled('shop-list', false)]);
  expect(await codes(alice)).toEqual(['paused', 'paused']);
  await server.reset({ paused: true });
  expect(await codes(alice)).toEqual(['tool_disabled', 'tier_denied']);
  await server.reset({ tools: ['shop/list'] });
  expect(await codes(alice)).toEqual([undefined, 'tier_denied']);
  await server.reset();
  expect(await codes(alice)).toEqual(OPEN);
  await expect(server.reset({ pause: true })).rejects.toThrow('"pause"');
  await expect(server.reset({ tools: ['shop_list'] })).rejects.toThrow('shop_list');
});

describe('a store that loses settings', () => {
  test('has them put back, also after another replica wrote one of its own', async () => {
    const store = ownStore();
    const { server, alice, log } = deploy(store, { tier: 'write' });
    await server.setEnabled('shop-list', false);
    store.tables.settings.clear();
    const fresh = deploy({ ...store }, { tier: 'write' });
    await fresh.server.setTier('read');
    expect(await codes(alice)).toEqual(['tool_disabled', 'tier_denied']);
    expect(await codes(fresh.alice)).toEqual(['tool_disabled', 'tier_denied']);
    expect(log).toContainEqual(expect.objectContaining({ event: 'settings_restored' }));
  });

  test('reopens nothing by going back to an older copy', async () => {
    const store = ownStore();
    const { server, as } = deploy(store, { tier: 'write' });
    await server.site('acme').setPaused(false);
    const backup = new Map(store.tables.settings);
    await server.site('acme').setPaused(true);
    store.tables.settings = backup;
    expect(await codes(as('ann'))).toEqual(['paused', 'paused']);
  });

  test('does not get back one that opens, since it may be out of date', async () => {
    const store = ownStore();
    const { server, alice } = deploy(store);
    await server.setTier('write');
    store.tables.settings.clear();
    expect(await codes(alice)).toEqual([undefined, 'tier_denied']);
  });
});

describe('a site', () => {
  test('has its own switches, tier and pause, with counts to match', async () => {
    const { server, as, alice } = deploy(memoryStore(), { tier: 'write' });
    await server.site('acme').setEnabled('shop/list', false);
    await server.site('acme').setTier('read');
    expect(await codes(as('ann'))).toEqual(['tool_disabled', 'tier_denied']);
    expect(await as('ann').counts()).toMatchObject({ disabled: 1, tier: 1 });
    expect([await codes(as('gus')), await codes(alice)]).toEqual([OPEN, OPEN]);
    await server.site('globex').setPaused(true);
    await server.site('acme').reset();
    expect([await codes(as('ann')), await codes(as('gus'))]).toEqual([OPEN, ['paused', 'paused']]);
    await expect(server.site('acme').setEnabled('shop_list', false)).rejects.toThrow('shop_list');
    expect(() => server.site(undefined)).toThrow('siteId');
  });

  test("cannot widen the server's", async () => {
    const { server, as } = deploy(memoryStore(), { disabled: ['shop-list'] });
    const acme = server.site('acme');
    await Promise.all([acme.setTier('admin'), acme.setEnabled('shop-list', true), acme.setPaused(false)]);
    expect(await codes(as('ann'))).toEqual(['tool_disabled', 'tier_denied']);
    await server.setPaused(true);
    expect(await acme.settings()).toMatchObject({ tier: 'read', paused: true });
  });

  test('announces a change to its own callers alone', async () => {
    const { server, as, registry } = deploy(memoryStore());
    const [ann, gus] = await Promise.all(['ann', 'gus'].map((id) => as(id, { modern: true }).listen()));
    await server.site('acme').setEnabled('shop-list', false);
    expect((await ann.next()).method).toBe('notifications/tools/list_changed');
    registry.prompt({ name: 'marker', handler: () => '' });
    expect((await gus.next()).method).toBe('notifications/prompts/list_changed');
  });
});

test('a control that cannot be saved rejects, and changes nothing', async () => {
  const { server, alice } = deploy({ ...ownStore(), write: vi.fn().mockRejectedValue(new Error('No space left')) });
  await expect(server.setPaused(true)).rejects.toMatchObject({
    code: 'store_unavailable',
    cause: { message: 'No space left' },
  });
  expect(codeOf(await alice.call('shop-list'))).toBeUndefined();
});

test('on one store, the first guard without an id keeps `default` and a second is an error', async () => {
  const store = memoryStore();
  await store.write('settings', 'default', { paused: 'true' });
  expect((await createGuard({ store }).settings()).paused).toBe(true);
  expect(() => createGuard({ store })).toThrow('Give this one an "id"');
  expect((await createGuard({ store, id: 'other' }).settings()).paused).toBe(false);
});
