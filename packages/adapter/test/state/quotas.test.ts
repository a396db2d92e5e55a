import { memoryStore } from '@mcp-exposure/adapter';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openState } from '../../src/state/state.js';
import { ability, codeOf, serve } from '../core/harness.js';
import { everyStore, ownStore, useRedis } from './stores.js';

const redis = useRedis();
const member = (id, siteId) => [id, { id, siteId }];
const principals = Object.fromEntries([
  ...['admin', 'viewer', 'guest'].map((id) => member(id, 'acme')),
  member('rival', 'globex'),
]);
const URIS = ['a', 'b', 'c', 'd'].map((name) => `app://notes/${name}`);

function register(registry) {
  registry.ability(ability('notes/purge', { confirm: true }));
  registry.template({ uriTemplate: 'app://notes/{name}', name: 'note', handler: () => 'text' });
}
const site = (store, limits) => serve(register, { store, limits, principals });
const times = (count, make) => Promise.all(Array.from({ length: count }, make));
const alive = (sessions) => Promise.all(sessions.map(async (one) => (await one.send('ping')).status === 200));
const count = (flags) => flags.filter(Boolean).length;
const issue = async (caller) => (await caller.call('notes-purge')).result.structuredContent;
const spend = async (caller, { confirm_token }) => codeOf(await caller.call('notes-purge', { confirm_token }));
const subscribe = async (session, uri) => codeOf(await session.request('resources/subscribe', { uri }));

describe.each(everyStore(redis))('%s', (_, open) => {
  test("a flood of sessions ends only the flooder's own", async () => {
    const { as } = site(await open(), { principal: { sessions: 3 } });
    const kept = await as('admin').open();
    const flood = await times(30, () => as('viewer').open());
    const newest = await as('viewer').open();
    expect(count(await alive(flood))).toBe(2);
    expect(await alive([kept, newest])).toEqual([true, true]);
  });

  test('in a site that is full, whoever has the most gives way', async () => {
    const { as } = site(await open(), { site: { sessions: 4 } });
    const kept = [await as('admin').open(), ...(await times(4, () => as('rival').open()))];
    const flood = await times(10, () => as('viewer').open());
    kept.push(await as('guest').open());
    expect(count(await alive(flood))).toBe(2);
    expect(count(await alive(kept))).toBe(6);
  });

  test('the session that was used longest ago goes first, and one that ended frees its place', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const { alice } = site(await open(), { principal: { sessions: 2 } });
    const [used, idle] = [await alice.open(), await alice.open()];
    vi.advanceTimersByTime(120_000);
    await used.send('ping');
    await (await alice.open()).fetch({ method: 'DELETE' });
    expect(await alive([used, idle, await alice.open(), used])).toEqual([true, false, true, true]);
  });

  test("a flood of tokens voids only the flooder's own, and spent ones do not count", async () => {
    const { as } = site(await open(), { principal: { tokens: 2 }, site: { tokens: 3 } });
    const [admin, viewer] = [as('admin'), as('viewer')];
    const kept = await issue(admin);
    for (let round = 0; round < 3; round++) expect(await spend(admin, await issue(admin))).toBeUndefined();
    const flood = await times(10, () => issue(viewer));
    expect(await spend(admin, kept)).toBeUndefined();
    expect(count(await Promise.all(flood.map((token) => spend(viewer, token))))).toBe(8);
  });

  test("subscriptions add up over a principal's sessions, and over a site's", async () => {
    const { as } = site(await open(), { principal: { subscriptions: 2 }, site: { subscriptions: 3 } });
    const [first, second, admin, rival] = await Promise.all(
      ['viewer', 'viewer', 'admin', 'rival'].map((id) => as(id).open()),
    );
    const codes = [];
    for (const [session, uri] of [
      [first, 0],
      [second, 1],
      [second, 2],
      [admin, 0],
      [admin, 1],
      [rival, 0],
    ]) {
      codes.push(await subscribe(session, URIS[uri]));
    }
    const full = 'too_many_subscriptions';
    expect(codes).toEqual([undefined, undefined, full, undefined, full, undefined]);
    await first.fetch({ method: 'DELETE' });
    expect(await subscribe(second, URIS[2])).toBeUndefined();
  });

  test("handles are their principal's alone, and bounded", async () => {
    const limits = { principal: { handles: 2 } };
    const { handles } = openState({ id: 'shop', store: await open(), limits, log() {}, deployed() {} });
    const [admin, viewer] = [handles(principals.admin, 'task'), handles(principals.viewer, 'task')];
    await admin.keep('t', { tool: 'export' });
    for (const id of ['a', 'b', 'c']) await viewer.keep(id);
    expect(await Promise.all(['t', 'a', 'b', 'c'].map(viewer.find))).toEqual([undefined, undefined, {}, {}]);
    expect(await handles(principals.admin, 'cursor').find('t')).toBeUndefined();
    await viewer.drop('t');
    expect(await admin.find('t')).toEqual({ tool: 'export' });
    await admin.drop('t');
    expect(await admin.find('t')).toBeUndefined();
  });
});

test('two replicas keep one quota, and the store holds no more than that and its index', async () => {
  const store = ownStore();
  const replicas = [1, 2].map(() => site(store, { principal: { sessions: 5 } }));
  await times(40, (_, turn) => replicas[turn % 2].as('viewer').open());
  expect(store.tables.sessions.size).toBe(6);
});

test('a memory store that is full takes from the largest site, and there from the largest principal', async () => {
  const { as } = site(memoryStore({ maxSessions: 6 }));
  const kept = await Promise.all(['admin', 'alice', 'rival', 'rival'].map((id) => as(id).open()));
  const flood = await times(20, () => as('viewer').open());
  expect([count(await alive(kept)), count(await alive(flood))]).toEqual([4, 2]);
});

test('neither a principal nor a site can take all the streams', async () => {
  const { as } = site(memoryStore(), { streams: 6, principal: { streams: 2, subscriptions: 3 } });
  const listen = (id, uris) => as(id, { modern: true }).listen(uris);
  const refusal = async (...input) => codeOf((await listen(...input)).acknowledged);
  const first = await listen('viewer', URIS.slice(0, 2));
  expect(await refusal('viewer', URIS.slice(2))).toBe('too_many_subscriptions');
  const codes = [];
  for (const id of ['viewer', 'viewer', 'admin', 'guest', 'rival']) codes.push(await refusal(id));
  expect(codes).toEqual([undefined, 'too_many_streams', undefined, 'too_many_streams', undefined]);
  await first.cancel();
  await vi.waitFor(async () => expect(await refusal('guest')).toBeUndefined());
});

test.each([{ principal: { session: 1 } }, { site: { tokens: 0 } }])('the limits %j are an error', (limits) => {
  expect(() => site(memoryStore(), limits)).toThrow(/limits\.(principal|site)/);
});
