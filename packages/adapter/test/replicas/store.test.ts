import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, connect as dial } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { diskStore, memoryStore } from '@mcp-exposure/adapter';
import { redisStore } from '@mcp-exposure/adapter/redis';
import { createClient } from 'redis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { freePort, NO_REDIS, startRedis } from './processes.js';

const LONG = 60_000;

/** `open` gives two replicas' handles on one empty store. */
function contract(open) {
  test('a write sets and removes some fields, and leaves the rest', async () => {
    const [a, b] = await open();
    expect(await a.read('settings', 'shop')).toBeUndefined();
    await a.write('settings', 'shop', { tier: 'read', paused: 'true' });
    await b.write('settings', 'shop', { tier: 'admin', paused: null, other: '' });
    expect(await a.read('settings', 'shop')).toEqual({ tier: 'admin', other: '' });
    await a.write('settings', 'shop', {});
    await a.write('settings', 'shop', { tier: null, other: null });
    expect(await b.read('settings', 'shop')).toBeUndefined();
  });

  test('tables and ids are apart, and any text survives', async () => {
    const [a, b] = await open();
    const fields = { 'uri:app://é/😀 *': 'line\r\nbreak', constructor: '1' };
    await a.write('sessions', 'x:*\n', fields, LONG);
    expect(await b.read('sessions', 'x:*\n')).toEqual(fields);
    expect(await b.read('tokens', 'x:*\n')).toBeUndefined();
    expect(await b.read('sessions', 'x:')).toBeUndefined();
  });

  test('racing writes to different fields are all kept', async () => {
    const stores = await open();
    await Promise.all(Array.from({ length: 50 }, (_, n) => stores[n % 2].write('settings', 'shop', { [n]: 'on' })));
    expect(Object.keys(await stores[0].read('settings', 'shop'))).toHaveLength(50);
  });

  test('of 50 racing takes, exactly one gets the record', async () => {
    const stores = await open();
    await stores[0].write('tokens', 't', { owner: 'ann' }, LONG);
    const taken = await Promise.all(Array.from({ length: 50 }, (_, n) => stores[n % 2].take('tokens', 't')));
    expect(taken.filter(Boolean)).toEqual([{ owner: 'ann' }]);
  });

  test('a record expires, and only a new lifetime changes when', async () => {
    const [a, b] = await open();
    await a.write('tokens', 'written', { n: '1' }, 20);
    await a.write('sessions', 'read', { n: '1' }, LONG);
    await b.read('sessions', 'read', 20);
    await a.write('sessions', 'kept', { n: '1' }, LONG);
    await b.write('sessions', 'kept', { n: '2' });
    await a.write('sessions', 'changed', { n: '1' }, 300);
    await b.write('sessions', 'changed', { n: null, m: '2' });
    await setTimeout(350);
    expect(await b.take('tokens', 'written')).toBeUndefined();
    expect(await a.read('sessions', 'read', LONG)).toBeUndefined();
    expect(await a.read('sessions', 'changed')).toBeUndefined();
    expect(await a.read('sessions', 'kept')).toEqual({ n: '2' });
  });

  test('every subscriber hears every message in order, until it stops', async () => {
    const [a, b] = await open();
    const [onA, onB] = [[], []];
    const stopA = await a.subscribe((message) => onA.push(message));
    await b.subscribe((message) => onB.push(message));
    await a.publish('one');
    await b.publish('two');
    await vi.waitFor(() => expect(onA).toEqual(['one', 'two']));
    stopA();
    await a.publish('three');
    await vi.waitFor(() => expect(onB).toEqual(['one', 'two', 'three']));
    expect(onA).toHaveLength(2);
  });
}

describe('the memory store', () => contract(async () => Array(2).fill(memoryStore())));

describe('the disk store', () =>
  contract(async () => Array(2).fill(diskStore({ directory: join(process.env.XDG_STATE_HOME, randomUUID()) }))));

describe.skipIf(NO_REDIS)('the Redis store (needs redis-server)', () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    redis = await startRedis();
  });
  afterAll(() => redis.close());

  async function connect(options) {
    const store = await redisStore({ url: redis.url, ...options });
    onTestFinished(store.close);
    return store;
  }
  contract(async () => {
    const prefix = randomUUID();
    return [await connect({ prefix }), await connect({ prefix })];
  });

  test('its keys carry the version of their format', async () => {
    await (await connect({})).write('settings', 'shop', { tier: 'write' });
    const client = createClient({ url: redis.url });
    await client.connect();
    onTestFinished(() => client.disconnect());
    expect(await client.hGetAll('mcp-exposure:v1:settings:shop')).toEqual({ tier: 'write' });
    expect(await client.pubSubChannels('mcp-exposure:*')).toEqual(['mcp-exposure:v1:events:0']);
  });

  test.each([
    ['prefix', () => ({ prefix: 'other' })],
    ['database', () => ({ url: `${redis.url}/3` })],
  ])('another %s shares neither records nor messages', async (_, options) => {
    const [ours, theirs] = [await connect({}), await connect(options())];
    const heard = [];
    await ours.subscribe((message) => heard.push(message));
    await theirs.write('settings', 'apart', { paused: 'true' });
    await theirs.publish('theirs');
    await ours.publish('ours');
    await vi.waitFor(() => expect(heard).toEqual(['ours']));
    expect(await ours.read('settings', 'apart')).toBeUndefined();
  });

  test('a connection that dies without a reset is replaced, also under traffic', async () => {
    const sockets = [];
    const relay = createServer((near) => {
      const far = dial(Number(new URL(redis.url).port), '127.0.0.1');
      for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
      near.pipe(far).pipe(near);
    }).listen(0, '127.0.0.1');
    await once(relay, 'listening');
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => [vi.useRealTimers(), relay.close(), sockets.map((socket) => socket.destroy())]);
    const store = await connect({ url: `redis://127.0.0.1:${relay.address().port}`, prefix: 'dead' });
    const heard = [];
    await store.subscribe((message) => heard.push(message));

    for (const socket of sockets) socket.unpipe().resume();
    const reads = [];
    for (let second = 0; second < 8; second++) {
      reads.push(store.read('settings', 'shop').catch(() => 'failed'));
      await vi.advanceTimersByTimeAsync(1000);
    }
    expect(new Set(await Promise.all(reads))).toEqual(new Set(['failed']));
    vi.useRealTimers();
    await vi.waitFor(() => store.publish('back'), 20_000);
    await vi.waitFor(() => expect(heard).toEqual([undefined, 'back']), 20_000);
  });

  test('while Redis is down nothing is queued, and afterwards subscribers learn of the gap', async () => {
    const store = await connect({ prefix: 'outage' });
    const heard = [];
    await store.subscribe((message) => heard.push(message));
    await redis.kill();
    await expect(store.read('settings', 'shop')).rejects.toThrow();
    await expect(store.write('settings', 'shop', { tier: 'admin' })).rejects.toThrow();
    await expect(store.take('tokens', 't')).rejects.toThrow();
    await expect(store.publish('lost')).rejects.toThrow();
    await redis.start();
    await vi.waitFor(() => store.publish('back'), 20_000);
    await vi.waitFor(() => expect(heard).toEqual([undefined, 'back']));
    expect(await store.read('settings', 'shop')).toBeUndefined();
  });
});

test('a Redis that cannot be reached at the start is named, without its password', async () => {
  const host = `127.0.0.1:${await freePort()}`;
  const error = await redisStore({ url: `redis://app:hunter2@${host}` }).catch((caught) => caught);
  expect(error.message).toMatch(`Cannot use Redis at ${host}: connect ECONNREFUSED`);
  expect(error.message).not.toContain('hunter2');
});

test.each([undefined, '', '127.0.0.1:6379'])('the URL %j is refused', async (url) => {
  await expect(redisStore({ url })).rejects.toThrow('needs a "url"');
});
