import { readFileSync } from 'node:fs';
import { createClient } from 'redis';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ability, codeOf, serve } from '../core/harness.js';
import { useRedis } from '../state/stores.js';
import { NO_REDIS } from './processes.js';

const redis = useRedis();

function register(registry) {
  registry.ability(ability('shop/list'));
  registry.ability(ability('shop/legacy'));
  registry.ability(ability('shop/edit', { tier: 'write' }));
  registry.ability(ability('shop/purge', { confirm: () => ({ rows: 1 }) }));
  registry.resource({ uri: 'shop://news', name: 'news', handler: () => 'None.' });
}
const replica = async (prefix, policy = {}) => serve(register, { id: 'shop', policy, store: await redis.open(prefix) });

async function command(...words) {
  const client = createClient({ url: redis.url });
  await client.connect();
  return client.sendCommand(words).finally(() => client.disconnect());
}

describe.skipIf(NO_REDIS)('on a real Redis (needs redis-server)', () => {
  // The hashes are a dump of what the first release wrote, with the session's id and the token that it handed out.
  test('records in format v1 open as they are', async () => {
    const { hashes, session, token } = JSON.parse(readFileSync(new URL('v1.json', import.meta.url), 'utf8'));
    for (const [key, fields] of Object.entries(hashes)) await command('HSET', key, ...Object.entries(fields).flat());
    const { server, as } = await replica('mcp-exposure', { disabled: ['shop-legacy'] });
    const alice = as('alice', { session });
    expect(codeOf(await alice.call('shop-edit'))).toBe('paused');
    await server.setPaused(false);

    const codes = ['shop-list', 'shop-legacy', 'shop-edit'].map(async (name) => codeOf(await alice.call(name)));
    expect(await Promise.all(codes)).toEqual(['tool_disabled', undefined, undefined]);
    expect((await alice.call('shop-purge', { confirm_token: token })).result.structuredContent).toEqual({
      ran: 'shop/purge',
    });
    const stream = await alice.listen();
    await server.resourceUpdated('shop://news');
    expect((await stream.next()).params.uri).toBe('shop://news');
    const { revision: _, paused: __, ...kept } = hashes['mcp-exposure:v1:settings:shop'];
    expect(await (await redis.open('mcp-exposure')).read('settings', 'shop')).toMatchObject(kept);
  });

  test('a Redis that hangs refuses too', async () => {
    const { alice } = serve(register, { store: await redis.open(), limits: { waitMs: 200 } });
    redis.signal('SIGSTOP');
    const refused = await alice.call('shop-list').finally(() => redis.signal('SIGCONT'));
    expect(codeOf(refused)).toBe('store_unavailable');
    await vi.waitFor(async () => expect(codeOf(await alice.call('shop-list'))).toBeUndefined(), 20_000);
  });

  test('a server can be paused and reset while Redis is full', async () => {
    const [{ server }, { alice }] = [await replica('full'), await replica('full')];
    await command('CONFIG', 'SET', 'maxmemory', '1');
    onTestFinished(() => command('CONFIG', 'SET', 'maxmemory', '0'));
    expect(codeOf(await alice.call('shop-purge'))).toBe('store_unavailable');
    await server.setPaused(true);
    expect(codeOf(await alice.call('shop-list'))).toBe('paused');
    await server.reset();
    expect(codeOf(await alice.call('shop-list'))).toBeUndefined();
  });

  test('a replica that never served stays paused when Redis is killed and returns empty, and so does a new one', async () => {
    const [owning, store] = [await redis.open('empty'), await redis.open('empty')];
    const read = vi.spyOn(store, 'read');
    const idle = serve(register, { id: 'shop', store });
    const { server } = serve(register, { id: 'shop', store: owning });
    await server.site('acme').setTier('read');
    await server.setPaused(true);
    await vi.waitFor(() => expect(read).toHaveResolvedWith(expect.objectContaining({ paused: 'true' })), 20_000);
    owning.close();

    await redis.kill();
    await redis.wipe();
    await redis.start();
    const siteTier = () => command('HGET', 'empty:v1:settings:["shop","acme"]', 'tier');
    await vi.waitFor(async () => expect(await siteTier()).toBe('read'), 20_000);
    for (const { alice } of [await replica('empty'), idle])
      expect(codeOf(await alice.call('shop-list'))).toBe('paused');
  });
});
