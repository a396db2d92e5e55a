/**
 * A store on Redis, so that several replicas serve as one. It needs the `redis` package.
 *
 * @module
 */
import { createClient, type RedisClientOptions } from 'redis';
import type { Fields, Store, Table } from './state/store.js';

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
  /** Drops the connection, so that the process can end. */
  close(): void;
}

/** Part of every key. A release that stores anything differently uses another, and never misreads these. */
const FORMAT = 'v1';
const PING_MS = 5000;

/**
 * Connects to Redis, and reconnects whenever the connection is lost. Meanwhile every operation fails at once, so
 * requests are refused and none is answered from stale settings.
 *
 * @throws If the first attempt to connect fails.
 */
export async function redisStore({ url, prefix = 'mcp-exposure', socket }: RedisStoreOptions): Promise<RedisStore> {
  // The client would take a missing URL to mean localhost, and each replica would quietly use its own.
  if (!URL.canParse(url)) throw new TypeError('redisStore() needs a "url", such as redis://127.0.0.1:6379.');
  const listeners = new Set<{ hear(message?: string): void }>();
  const tell = (message?: string): void => {
    for (const listener of [...listeners]) listener.hear(message);
  };
  let started = false;

  const client = createClient({
    url,
    disableOfflineQueue: true,
    // Without pings, a replica that only holds streams would never notice a connection that died without a reset.
    pingInterval: PING_MS,
    socket: {
      socketTimeout: 3 * PING_MS,
      reconnectStrategy: (retries, cause) => (started ? Math.min(50 * 2 ** retries, 1000) : cause),
      ...socket,
    },
  });
  // The operation that a failure stops reports it. Unheard, this event would end the process.
  client.on('error', () => {});
  client.on('ready', () => tell());

  // Channels ignore the database number, which keys do not.
  const channel = `${prefix}:${FORMAT}:events:${client.options.database ?? 0}`;
  const key = (table: Table, id: string): string => `${prefix}:${FORMAT}:${table}:${id}`;
  try {
    await client.connect();
    await client.subscribe(channel, (message) => tell(message));
  } catch (cause) {
    if (client.isOpen) client.destroy();
    throw new Error(`Cannot use Redis at ${new URL(url).host}: ${(cause as Error).message}`, { cause });
  }
  started = true;

  return {
    async read(table, id, ttlMs) {
      const [fields] = await Promise.all([
        client.hGetAll(key(table, id)),
        ttlMs !== undefined && client.pExpire(key(table, id), ttlMs),
      ]);
      return recordOf(fields);
    },
    async write(table, id, fields, ttlMs) {
      const transaction = client.multi();
      const changes = Object.entries(fields);
      // Removals come last: a hash that is empty even for a moment is deleted, and loses its lifetime.
      for (const [field, value] of changes) if (value !== null) transaction.hSet(key(table, id), field, value);
      for (const [field, value] of changes) if (value === null) transaction.hDel(key(table, id), field);
      if (ttlMs !== undefined) transaction.pExpire(key(table, id), ttlMs);
      await transaction.exec();
    },
    async take(table, id) {
      const [fields] = await client.multi().hGetAll(key(table, id)).del(key(table, id)).execTyped();
      return recordOf(fields);
    },
    async publish(message) {
      await client.publish(channel, message);
    },
    async subscribe(hear) {
      const listener = { hear };
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    close() {
      if (client.isOpen) client.destroy();
    },
  };
}

function recordOf(fields: Fields): Fields | undefined {
  return Object.keys(fields).length > 0 ? fields : undefined;
}
