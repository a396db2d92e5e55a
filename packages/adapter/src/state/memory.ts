import { LRUCache } from 'lru-cache';
import { surplus } from './holdings.js';
import { applyChanges, type Fields, type Store } from './store.js';

/** Bounds of a memory store. Past one, whoever holds the most loses the record that it used longest ago. */
export interface MemoryStoreOptions {
  /** Default 10,000. */
  maxSessions?: number;
  /** Tokens and handles. Default 10,000. */
  maxTokens?: number;
}

interface Records {
  get(id: string): Fields | undefined;
  set(id: string, fields: Fields, options: { ttl?: number; noUpdateTTL?: boolean }): unknown;
  delete(id: string): unknown;
}

/** A store for one process, which is lost when it ends. Use it in tests. */
export function memoryStore({ maxSessions = 10_000, maxTokens = 10_000 }: MemoryStoreOptions = {}): Store {
  // Apart, so that a flood of tokens evicts no session, and nothing evicts a switch.
  const tables = { settings: new Map() as Records, sessions: sharedOut(maxSessions), tokens: sharedOut(maxTokens) };
  const listeners = new Set<{ hear(message: string): void }>();

  return {
    async read(table, id, ttlMs) {
      const fields = tables[table].get(id);
      if (fields && ttlMs !== undefined) tables[table].set(id, fields, { ttl: ttlMs });
      return fields;
    },
    async write(table, id, changes, ttlMs) {
      const fields = applyChanges(tables[table].get(id), changes);
      if (fields) tables[table].set(id, fields, { ttl: ttlMs, noUpdateTTL: !ttlMs });
      else tables[table].delete(id);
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

/** Holds `max` records that have an owner, and as many that have none, such as their indexes. */
function sharedOut(max: number): Records {
  // Sized by count, since `max` would reserve all its memory at once.
  const cache = (maxSize: number): LRUCache<string, Fields> => new LRUCache({ maxSize, sizeCalculation: () => 1 });
  const [owned, others] = [cache(max + 1), cache(max)];

  /** The largest site gives way, and within it the largest principal. */
  function evict(): void {
    owned.purgeStale();
    const records = [...owned.rentries()] as [string, Fields][];
    const [over] = surplus(records, ([, { site, owner }]) => site ?? owner, max, max);
    if (!over) return;
    const ofSite = over[1].site === undefined ? [over] : records.filter(([, { site }]) => site === over[1].site);
    for (const [id] of surplus(ofSite, ([, { owner }]) => owner, max, ofSite.length - 1)) owned.delete(id);
  }

  return {
    get: (id) => owned.get(id) ?? others.get(id),
    delete: (id) => [owned.delete(id), others.delete(id)],
    set(id, fields, options) {
      (fields.owner === undefined ? others : owned).set(id, fields, options);
      if (owned.size > max) evict();
    },
  };
}
