import { LRUCache } from 'lru-cache';
import type { Fields, Store } from './store.js';

/** Bounds of a memory store. Past one, the record that was used longest ago goes. */
export interface MemoryStoreOptions {
  /** Default 10,000. */
  maxSessions?: number;
  /** Default 10,000. */
  maxTokens?: number;
}

interface Records {
  get(id: string): Fields | undefined;
  set(id: string, fields: Fields, options: { ttl?: number; noUpdateTTL?: boolean }): unknown;
  delete(id: string): unknown;
}

/** The default store: for one process, and lost when it ends. */
export function memoryStore({ maxSessions = 10_000, maxTokens = 10_000 }: MemoryStoreOptions = {}): Store {
  // Apart, so that a flood of tokens evicts no session, and nothing evicts a switch.
  const tables: Record<'settings' | 'sessions' | 'tokens', Records> = {
    settings: new Map(),
    sessions: new LRUCache<string, Fields>({ max: maxSessions }),
    tokens: new LRUCache<string, Fields>({ max: maxTokens }),
  };
  const listeners = new Set<{ hear(message: string): void }>();

  return {
    async read(table, id, ttlMs) {
      const fields = tables[table].get(id);
      if (fields && ttlMs !== undefined) tables[table].set(id, fields, { ttl: ttlMs });
      return fields;
    },
    async write(table, id, changes, ttlMs) {
      const kept = Object.entries({ ...tables[table].get(id), ...changes }).filter(
        (entry): entry is [string, string] => entry[1] !== null,
      );
      if (kept.length === 0) tables[table].delete(id);
      else tables[table].set(id, Object.freeze(Object.fromEntries(kept)), { ttl: ttlMs, noUpdateTTL: !ttlMs });
    },
    async take(table, id) {
      const fields = tables[table].get(id);
      tables[table].delete(id);
      return fields;
    },
    async publish(message) {
      for (const listener of listeners) listener.hear(message);
    },
    async subscribe(hear) {
      const listener = { hear };
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}
