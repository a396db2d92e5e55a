import { ownerKey, type Principal } from '../policy/principal.js';
import { fingerprint } from './fingerprint.js';
import { createHoldings, type Holdings } from './holdings.js';
import type { ResolvedLimits } from './limits.js';
import type { Fields, Store } from './store.js';

/** The handles of one kind, such as tasks, that one principal was given. */
export interface Handles {
  /** Remembers a handle, by default for 24 hours. Keeping it again starts that afresh. */
  keep(id: string, fields?: Fields, ttlMs?: number): Promise<void>;
  /** What it was kept with. Another principal's handle is as missing as one that never was. */
  find(id: unknown): Promise<Fields | undefined>;
  drop(id: unknown): Promise<void>;
}

const DAY_MS = 24 * 60 * 60_000;

export function createHandles(
  store: Store,
  limits: ResolvedLimits,
  server: string,
): (principal: Principal, kind: string) => Handles {
  const kinds = new Map<string, Holdings>();
  return (principal, kind) => {
    const holdings = kinds.get(kind) ?? createHoldings(store, limits, 'handles', `${kind}:${server}`, DAY_MS);
    kinds.set(kind, holdings);
    const keyOf = (id: unknown): string => `handle:${fingerprint([server, ownerKey(principal), kind, id])}`;
    return {
      keep: (id, fields = {}, ttlMs) => holdings.add(principal, keyOf(id), { data: JSON.stringify(fields) }, ttlMs),
      async find(id) {
        const data = (await store.read('tokens', keyOf(id)))?.data;
        return data && JSON.parse(data);
      },
      drop: async (id) => void (await holdings.take(principal, keyOf(id))),
    };
  };
}
