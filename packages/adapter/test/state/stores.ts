import { randomUUID } from 'node:crypto';
import { memoryStore } from '@mcp-exposure/adapter';
import { redisStore } from '@mcp-exposure/adapter/redis';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { NO_REDIS, startRedis } from '../replicas/processes.js';

/** What a user could write from the `Store` interface alone: three tables, five methods, and no bounds. */
export function ownStore() {
  const tables = { settings: new Map(), sessions: new Map(), tokens: new Map() };
  const listeners = new Set();
  return {
    tables,
    read: async (table, id) => tables[table].get(id),
    async write(table, id, changes) {
      const kept = Object.entries({ ...tables[table].get(id), ...changes }).filter(([, value]) => value !== null);
      if (kept.length > 0) tables[table].set(id, Object.fromEntries(kept));
      else tables[table].delete(id);
    },
    async take(table, id) {
      const fields = tables[table].get(id);
      tables[table].delete(id);
      return fields;
    },
    async publish(message) {
      for (const listener of listeners) listener(message);
    },
    async subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Starts one Redis for the test file. `open` gives a connection to it, by default to keys of its own. */
export function useRedis() {
  const redis = {
    async open(prefix = randomUUID()) {
      const store = await redisStore({ url: redis.url, prefix });
      onTestFinished(store.close);
      return store;
    },
  };
  if (NO_REDIS) return redis;
  beforeAll(async () => void Object.assign(redis, await startRedis()));
  afterAll(() => redis.close());
  return redis;
}

export const everyStore = (redis) => [
  ['in memory', async () => memoryStore()],
  ["on a user's own store", async () => ownStore()],
  ...(NO_REDIS ? [] : [['in Redis', () => redis.open()]]),
];
