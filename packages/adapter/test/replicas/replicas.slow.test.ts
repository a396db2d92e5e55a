import { createGuard, guard } from '@mcp-exposure/adapter/guard';
import { redisStore } from '@mcp-exposure/adapter/redis';
import { check } from 'mcp-exposure';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { referenceConfig } from '../../../../fixtures/src/reference/config.js';
import { buildServer, tool, WITH_SESSIONS } from '../guard/servers.js';
import { codeOf, connect } from '../guard/wire.js';
import { hooksOf, startProxy, startReplica } from './cluster.js';
import { NO_REDIS, startRedis, startScript } from './processes.js';

const SEARCH = 'shop-search-products';
const PATIENCE = 20_000;
const ERAS = [
  { era: '2025-11-25', modern: false },
  { era: '2026-07-28', modern: true },
];

describe.skipIf(NO_REDIS)('two replicas behind a round-robin proxy (needs redis-server)', () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let replicas: Awaited<ReturnType<typeof startReplica>>[];
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  beforeAll(async () => {
    redis = await startRedis();
    replicas = await Promise.all([startReplica(redis.url), startReplica(redis.url)]);
    proxy = await startProxy(replicas);
  });
  afterAll(async () => {
    await proxy.close();
    await Promise.all(replicas.map(({ stop }) => stop()));
    await redis.close();
  });

  const at = ({ url }, options = {}) => connect(fetch, { url, as: 'admin-token', ...options });
  const search = (client) => client.call(SEARCH, { query: 'tea' });
  /** Two requests in a row reach both replicas. */
  const onBoth = async (send) => [codeOf(await send()), codeOf(await send())];
  const runsOf = async (name) => (await hooksOf(replicas).effects())[name] ?? 0;

  describe.each(ERAS)('on $era', ({ modern }) => {
    test('a change through one is enforced by the other at once, and announced to its listeners', async () => {
      const [first, second] = replicas;
      const client = await at(second, { modern, as: 'author-token' });
      const stream = await client.listen(['shop://pages/suppliers']);
      onTestFinished(stream.close);
      expect((await search(client)).result.isError).toBe(false);

      await first.ask('setEnabled', SEARCH, false);
      expect(codeOf(await search(client))).toBe('tool_disabled');
      await vi.waitFor(() => expect(stream.heard()).toEqual(['tools']), PATIENCE);
      await first.ask('resourceUpdated', 'shop://pages/suppliers');
      await vi.waitFor(() => expect(stream.heard()).toEqual(['tools', 'shop://pages/suppliers']), PATIENCE);
      await first.ask('setEnabled', SEARCH, true);

      await first.ask('setTier', 'read');
      expect(codeOf(await client.call('notes-delete-note', { id: 'a' }))).toBe('tier_denied');
      await first.ask('setTier', 'admin');
      await first.ask('setPaused', true);
      expect(codeOf(await search(client))).toBe('paused');
      await first.ask('setPaused', false);
      expect(codeOf(await search(client))).toBeUndefined();
    });

    test('of 50 racing confirmations with one token, exactly one runs', async () => {
      const client = await at(proxy, { modern, as: 'author-token' });
      // Each replica has its own notes, so only one that neither has gives both the same preview.
      const preview = await client.call('notes-delete-note', { id: 'none' });
      const input = { id: 'none', confirm_token: preview.result.structuredContent.confirm_token };
      const before = await runsOf('notes-delete-note');
      const confirm = (_, id) => client.send('tools/call', { name: 'notes-delete-note', arguments: input }, { id });
      const answers = await Promise.all(Array.from({ length: 50 }, confirm));
      expect(answers.filter(({ result }) => !result.isError)).toHaveLength(1);
      expect(answers.map(codeOf).filter((code) => code?.startsWith('confirmation_'))).toHaveLength(49);
      expect(await runsOf('notes-delete-note')).toBe(before + 1);
    });

    test('while Redis is down everything is refused, and afterwards both recover with their settings', async () => {
      const client = await at(proxy, { modern });
      const stream = await client.listen();
      onTestFinished(stream.close);
      await replicas[0].ask('setEnabled', 'billing-get-invoices', false);
      await vi.waitFor(() => expect(stream.heard()).toEqual(['tools']), PATIENCE);
      const before = await hooksOf(replicas).effects();

      await redis.kill();
      const requests = [
        () => search(client),
        () => client.send('tools/list'),
        () => client.read('shop://pages/suppliers'),
      ];
      for (const send of requests) expect(await onBoth(send)).toEqual(['store_unavailable', 'store_unavailable']);
      await expect(replicas[1].ask('setTier', 'read')).rejects.toThrow('cannot reach its state store');
      expect(await hooksOf(replicas).effects()).toEqual(before);

      await redis.start();
      await vi.waitFor(
        async () => expect(await onBoth(() => search(client))).toEqual([undefined, undefined]),
        PATIENCE,
      );
      expect(await onBoth(() => client.call('billing-get-invoices', {}))).toEqual(['tool_disabled', 'tool_disabled']);
      await replicas[1].ask('setEnabled', 'billing-get-invoices', true);
      await vi.waitFor(() => expect(stream.heard()).toEqual(['tools', 'tools']), PATIENCE);
    });
  });

  test('a session keeps its owner and its subscriptions on both', async () => {
    const [first, second] = replicas;
    const opened = await at(first);
    await opened.send('resources/subscribe', { uri: 'shop://pages/suppliers' });
    const moved = await at(second, { session: opened.session });
    const stream = await moved.listen();
    await first.ask('resourceUpdated', 'shop://pages/suppliers');
    await vi.waitFor(() => expect(stream.heard()).toEqual(['shop://pages/suppliers']), PATIENCE);

    const stranger = await at(second, { session: opened.session, as: 'viewer-token' });
    expect((await stranger.send('tools/list')).status).toBe(404);
    await opened.open('DELETE');
    await stream.ended;
    expect((await moved.send('tools/list')).status).toBe(404);
  });

  test("the kit's checks of all that goes through the store pass", async () => {
    const { principals, ...config } = referenceConfig(proxy.url, hooksOf(replicas));
    const { author, reviewer, viewer } = principals;
    const only = [
      'confirmation',
      'handles/sessions',
      'listing/live',
      'enforcement/updates',
      'withheld-counts/pause',
      'stale-holder/session',
    ];
    const report = await check(
      { ...config, principals: { author, reviewer, viewer: { headers: viewer.headers } } },
      { seed: 1, only },
    );
    expect(report.checks.filter(({ status }) => status !== 'pass')).toEqual([]);
    expect(report.checks.length).toBeGreaterThanOrEqual(only.length);
    expect(Math.min(...proxy.served)).toBeGreaterThan(report.requests / 3);
  }, 300_000);

  test.each(WITH_SESSIONS)('guards on $name share their settings and announcements', async ({ name, sdk, serve }) => {
    const stores = [await redisStore({ url: redis.url }), await redisStore({ url: redis.url })];
    onTestFinished(() => stores.map((store) => store.close()));
    const [first, second] = stores.map((store) => createGuard({ id: name, store }));
    const client = await connect(serve(() => guard(buildServer(sdk, [tool('search')]), second)));
    const stream = await client.listen();
    onTestFinished(stream.close);
    await first.setEnabled('search', false);
    expect(codeOf(await client.call('search'))).toBe('tool_disabled');
    await vi.waitFor(() => expect(stream.heard()).toEqual(['tools']), PATIENCE);
  });

  test("the guide's example serves one session from two processes", async () => {
    const start = () => startScript('examples/replicas/server.js', { REDIS_URL: redis.url, TOKEN: 'admin-token' });
    const pair = await Promise.all([start(), start()]);
    const front = await startProxy(pair);
    onTestFinished(() => Promise.all([front.close(), ...pair.map(({ stop }) => stop())]));
    const client = await at(front);
    const pid = async () => (await client.call('site-whoami', {})).result.structuredContent.pid;
    expect(await pid()).not.toBe(await pid());
  });
});
