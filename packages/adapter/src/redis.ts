/**
 * A store on Redis, so that several replicas serve as one. It needs the `redis` package.
 *
 * @module
 */
import type { RedisClientOptions } from 'redis';
import * as redis from 'redis';
import { type Client, keepConnected } from './redis/connection.js';
import type { Changes, Fields, Store, Table } from './state/store.js';

/** Where a Redis store keeps its records. */
export interface RedisStoreOptions {
  /** `redis://` or `rediss://`, with the user, password and database if need be. */
  url: string;
  /** Starts every key and the channel's name. Deployments that share a Redis need one each. Default `mcp-exposure`. */
  prefix?: string;
  /** For TLS settings and the like, as the `redis` package takes them. */
  socket?: RedisClientOptions['socket'];
}

/** A store with a connection to close. */
export interface RedisStore extends Store {
  /** Drops the connections, so that the process can end. */
  close(): void;
}

/** Part of every key. A release that changes what any field means uses another, and never misreads these. */
const FORMAT = 'v1';

/** A full Redis refuses a write that needs memory, unless a script has already made one that needs none. */
const WRITE_WHEN_FULL = `redis.call('HDEL', KEYS[1], '')
for i = 1, #ARGV, 3 do
  if ARGV[i] == 'set' then redis.call('HSET', KEYS[1], ARGV[i + 1], ARGV[i + 2])
  else redis.call('HDEL', KEYS[1], ARGV[i + 1]) end
end`;

/**
 * Connects to Redis, and reconnects whenever the connection is lost. Meanwhile every operation fails at once, so
 * requests are refused and none is answered from stale settings.
 *
 * @throws If the first attempt to connect fails.
 * @example
 * ```js
 * defineServer({ id: 'shop', registry, store: await redisStore({ url: process.env.REDIS_URL }) });
 * ```
 */
export async function redisStore({ url, prefix = 'mcp-exposure', socket }: RedisStoreOptions): Promise<RedisStore> {
  // The client would take a missing URL to mean localhost, and each replica would quietly use its own.
  if (!URL.canParse(url)) throw new TypeError('redisStore() needs a "url", such as redis://127.0.0.1:6379.');
  if (!('createCluster' in redis)) throw new Error('redisStore() needs version 4 or later of the "redis" package.');
  const listeners = new Set<{ hear(message?: string): void }>();
  const tell = (message?: string): void => {
    for (const listener of [...listeners]) listener.hear(message);
  };

  // Channels ignore the database number, which keys do not.
  const channelOf = (client: Client): string => `${prefix}:${FORMAT}:events:${client.options?.database ?? 0}`;
  const key = (table: Table, id: string): string => `${prefix}:${FORMAT}:${table}:${id}`;
  const { client, close } = await keepConnected({
    url,
    socket,
    listen: (subscriber) => subscriber.subscribe(channelOf(subscriber), (message) => tell(message)),
    onReconnect: () => tell(),
  }).catch((cause: Error) => {
    throw new Error(`Cannot use Redis at ${new URL(url).host}: ${cause.message}`, { cause });
  });

  function write(record: string, changes: Changes, ttlMs?: number): Promise<unknown> {
    const transaction = client().multi();
    const entries = Object.entries(changes);
    // Removals come last: a hash that is empty even for a moment is deleted, and loses its lifetime.
    for (const [field, value] of entries) if (value !== null) transaction.hSet(record, field, value);
    for (const [field, value] of entries) if (value === null) transaction.hDel(record, field);
    if (ttlMs !== undefined) transaction.pExpire(record, ttlMs);
    return transaction.exec();
  }

  return {
    close,
    async read(table, id, ttlMs) {
      const [fields] = await Promise.all([
        client().hGetAll(key(table, id)),
        ttlMs !== undefined && client().pExpire(key(table, id), ttlMs),
      ]);
      return recordOf(fields);
    },
    async write(table, id, changes, ttlMs) {
      await write(key(table, id), changes, ttlMs).catch((error: Error) => {
        // The owner must be able to pause a server whose callers have filled Redis.
        if (table !== 'settings' || !/^(OOM|EXECABORT)/.test(error.message)) throw error;
        const steps = Object.entries(changes).flatMap(([field, value]) => [
          value === null ? 'remove' : 'set',
          field,
          value ?? '',
        ]);
        return client().eval(WRITE_WHEN_FULL, { keys: [key(table, id)], arguments: steps });
      });
    },
    async take(table, id) {
      const [fields] = await client().multi().hGetAll(key(table, id)).del(key(table, id)).exec();
      return recordOf(fields);
    },
    async publish(message) {
      await client().publish(channelOf(client()), message);
    },
    async subscribe(hear) {
      const listener = { hear };
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

function recordOf(reply: unknown): Fields | undefined {
  return Object.keys(Object(reply)).length > 0 ? { ...(reply as Fields) } : undefined;
}
