import { setTimeout } from 'node:timers/promises';
import { createRegistry, memoryStore } from '@mcp-exposure/adapter';
import { describe, expect, test } from 'vitest';
import { ability, caller, codeOf, follow, messagesOf, serve } from './harness.js';

const [OPEN, STAFF] = ['app://open', 'app://staff'];

/** Two replicas: `as` reaches one, and `server` controls the other. */
function replicas(options = {}) {
  const registry = createRegistry();
  registry.ability(ability('a/edit', { tier: 'write', capability: 'edit' }));
  registry.resource({ uri: OPEN, name: 'open', handler: () => '' });
  registry.resource({ uri: STAFF, name: 'staff', capability: 'edit', handler: () => '' });
  const shared = {
    registry,
    store: memoryStore(),
    principals: { alice: { id: 'alice', capabilities: ['edit'] } },
    ...options,
  };
  const other = serve(undefined, shared);
  return { ...serve(undefined, shared), server: other.server, other };
}

const gist = (message) =>
  message && `${message.method.slice('notifications/'.length)} ${message.params?.uri ?? ''}`.trim();

describe.each([false, true])('a stream (2026-07-28: %s)', (modern) => {
  const listen = async (as, token, uris = [OPEN]) => (await as(token, { modern }).open()).listen(uris);

  test('announces a change to the callers whose list changed, and to no others', async () => {
    const { as, server } = replicas();
    const [alice, bob] = [await listen(as, 'alice'), await listen(as, 'bob')];
    await server.setTier('write');
    expect(gist(await alice.next())).toBe('tools/list_changed');
    // Whatever Bob was told of the tier would come before this.
    await server.resourceUpdated(OPEN);
    expect(gist(await bob.next())).toBe(`resources/updated ${OPEN}`);
  });

  test('stops updates once a right is lost, and ends once the credential is', async () => {
    const { as, server, accounts } = replicas();
    const stream = await listen(as, 'alice', [STAFF, OPEN]);
    await server.resourceUpdated(STAFF);
    expect(gist(await stream.next())).toBe(`resources/updated ${STAFF}`);

    accounts.alice = { id: 'alice' };
    await server.policyChanged();
    expect(gist(await stream.next())).toBe('resources/list_changed');
    await server.resourceUpdated(STAFF);
    await server.resourceUpdated(OPEN);
    expect(gist(await stream.next())).toBe(`resources/updated ${OPEN}`);

    accounts.alice = undefined;
    await server.resourceUpdated(OPEN);
    expect((await stream.next())?.method).toBeUndefined();
  });

  test('announces an item that is registered late', async () => {
    const { as, registry } = replicas();
    const stream = await listen(as, 'bob');
    registry.prompt({ name: 'late', handler: () => '' });
    expect(gist(await stream.next())).toBe('prompts/list_changed');
  });

  test('expires, is bounded, and frees its place when the client leaves', async () => {
    expect((await (await listen(replicas({ limits: { streamMs: 5 } }).as, 'bob')).next())?.method).toBeUndefined();

    const { as } = replicas({ limits: { streams: 1 } });
    const first = await listen(as, 'bob');
    const second = await listen(as, 'alice');
    expect(codeOf(second.acknowledged ?? (await second.next()))).toBe('too_many_streams');
    await first.cancel();
    await setTimeout(0);
    const third = await listen(as, 'alice');
    expect([third.status, third.acknowledged?.error]).toEqual([200, undefined]);
  });
});

describe('a session', () => {
  test('works on any replica, for its owner only, with the rights of each request', async () => {
    const { alice, other, handler, accounts } = replicas({ policy: { tier: 'write' } });
    const { session } = await alice.open();
    expect(await caller(other.handler, 'alice', { session }).tools()).toContain('a-edit');

    const answer = async (id) => {
      const response = await caller(handler, 'bob', { session: id }).send('tools/list');
      return [response.status, await response.text()];
    };
    expect(await answer(session)).toEqual(await answer(crypto.randomUUID()));
    for (const method of ['GET', 'DELETE']) {
      expect((await caller(handler, 'bob', { session }).fetch({ method })).status).toBe(404);
    }
    accounts.weaker = { id: 'alice' };
    expect(await caller(handler, 'weaker', { session }).tools()).not.toContain('a-edit');
  });

  test('keeps one stream, and ends it on DELETE through another replica', async () => {
    const { alice, other, server } = replicas();
    const opened = await alice.open();
    const [older, newer] = [await opened.listen([OPEN, STAFF]), await opened.listen()];
    expect(await older.next()).toBeUndefined();
    await opened.request('resources/unsubscribe', { uri: STAFF });
    for (const uri of [STAFF, OPEN]) await server.resourceUpdated(uri);
    expect(gist(await newer.next())).toBe(`resources/updated ${OPEN}`);

    await caller(other.handler, 'alice', { session: opened.session }).fetch({ method: 'DELETE' });
    expect(await newer.next()).toBeUndefined();
    expect((await opened.send('ping')).status).toBe(404);
  });

  test('expires, and is evicted when there are too many', async () => {
    const idle = await replicas({ limits: { sessionMs: 1 } }).alice.open();
    await setTimeout(20);
    expect((await idle.send('ping')).status).toBe(404);

    const { alice } = replicas({ store: memoryStore({ maxSessions: 1 }) });
    const sessions = [await alice.open(), await alice.open()];
    expect(await Promise.all(sessions.map(async ({ send }) => (await send('ping')).status))).toEqual([404, 200]);
  });

  test('has a bounded number of subscriptions', async () => {
    const { alice, as } = replicas({ limits: { subscriptions: 1 } });
    const opened = await alice.open();
    expect((await opened.request('resources/subscribe', { uri: OPEN })).result).toEqual({});
    expect(codeOf(await opened.request('resources/subscribe', { uri: STAFF }))).toBe('too_many_subscriptions');
    expect(codeOf((await as('alice', { modern: true }).listen([OPEN, STAFF])).acknowledged)).toBe(
      'too_many_subscriptions',
    );
    expect((await alice.request('resources/subscribe', { uri: OPEN })).error.message).toContain('needs a session');
  });
});

test.each([
  ['rejects', () => Promise.reject(new Error('redis://user:secret@host'))],
  ['hangs', () => new Promise(() => {})],
])('while the store %s everything is refused, and afterwards nothing is', async (_, broken) => {
  const memory = memoryStore();
  let down = false;
  const store = { ...memory, read: (...args) => (down ? broken() : memory.read(...args)) };
  const { alice, log } = replicas({ store, limits: { waitMs: 20 }, policy: { tier: 'write' } });
  const opened = await alice.open();

  down = true;
  const answers = [await alice.call('a-edit'), await alice.request('tools/list'), await opened.call('a-edit')];
  expect(answers.map(codeOf)).toEqual(Array(3).fill('store_unavailable'));
  expect(JSON.stringify(answers)).not.toContain('secret');
  expect(log[0].event).toBe('store_failed');
  down = false;
  expect((await opened.call('a-edit')).result.isError).toBe(false);
});

describe('a handler', () => {
  const talk = (_, { progress, log }) => {
    progress(1, 2);
    log('debug', 'small');
    log('error', 'big');
    return 'done';
  };
  const heard = async (response) =>
    (await messagesOf(await response)).map(({ params }) => params?.data ?? params?.progress);

  test('reports progress and logs as far as the caller asked', async () => {
    const { alice, as } = serve((registry) => registry.ability(ability('a/b', { handler: talk })));
    const opened = await alice.open();
    const call = { name: 'a-b', _meta: { progressToken: 0 } };
    expect(await heard(opened.send('tools/call', call))).toEqual([1, 'small', 'big', undefined]);
    await opened.request('logging/setLevel', { level: 'warning' });
    expect(await heard(opened.send('tools/call', { name: 'a-b' }))).toEqual(['big', undefined]);

    const modern = as('alice', { modern: true });
    expect(await heard(modern.send('tools/call', call))).toEqual([1, undefined]);
    const _meta = { 'io.modelcontextprotocol/logLevel': 'info' };
    expect(await heard(modern.send('tools/call', { name: 'a-b', _meta }))).toEqual(['big', undefined]);
  });

  const question = { method: 'roots/list' };
  const capabilities = { roots: {} };
  function asking(definition = {}) {
    const registry = createRegistry();
    const handler = async (_, { ask }) => ({
      first: await ask('first', question),
      second: await ask('second', question),
    });
    registry.ability(ability('a/b', { handler, ...definition }));
    const store = memoryStore();
    return [1, 2].map(() => serve(undefined, { registry, store }));
  }

  test('gets the answer to its question through any replica, from its own session only', async () => {
    const [one, two] = asking();
    const { session, send } = await one.as('alice', { capabilities }).open();
    const stream = follow(await send('tools/call', { name: 'a-b' }));
    for (const n of [1, 2]) {
      const { id } = await stream.next();
      await (await two.bob.open()).post({ jsonrpc: '2.0', id, result: { n: 'forged' } });
      await caller(two.handler, 'alice', { session }).post({ jsonrpc: '2.0', id, result: { n } });
    }
    expect((await stream.next()).result.structuredContent).toEqual({ first: { n: 1 }, second: { n: 2 } });
  });

  test('asks in rounds under 2026-07-28, and one confirmation covers them but no other call', async () => {
    const [one, two] = asking({ confirm: true }).map(({ as }) => as('alice', { modern: true, capabilities }));
    async function begin() {
      const { confirm_token } = (await one.call('a-b', { id: 1 })).result.structuredContent;
      const call = { name: 'a-b', arguments: { id: 1, confirm_token } };
      const { result } = await one.request('tools/call', call);
      expect(result).toMatchObject({ resultType: 'input_required', inputRequests: { first: question } });
      return { ...call, requestState: result.requestState, inputResponses: { first: { n: 1 } } };
    }
    const second = await begin();
    const { requestState } = (await two.request('tools/call', second)).result;
    const last = await one.request('tools/call', { ...second, requestState, inputResponses: { second: { n: 2 } } });
    expect(last.result.structuredContent).toEqual({ first: { n: 1 }, second: { n: 2 } });

    for (const replay of [
      second,
      { ...(await begin()), arguments: { id: 2 } },
      { ...second, requestState: 'made up' },
    ]) {
      expect((await one.request('tools/call', replay)).error.message).toBe('Invalid or expired requestState');
    }
  });

  test('cannot ask a client that did not declare the capability', async () => {
    const [{ alice, as }] = asking();
    expect(codeOf(await (await alice.open()).call('a-b'))).toBe('client_capability_missing');
    const response = await as('alice', { modern: true }).send('tools/call', { name: 'a-b' });
    expect([response.status, (await response.json()).error.code]).toEqual([400, -32021]);
  });
});
