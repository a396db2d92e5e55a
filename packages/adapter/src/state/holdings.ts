import { ownerKey, type Principal } from '../policy/principal.js';
import { fingerprint } from './fingerprint.js';
import type { ResolvedLimits } from './limits.js';
import type { Fields, Store } from './store.js';

/** One record, as its index lists it. */
export interface Holding {
  key: string;
  owner: string;
  usedAt: number;
  expiresAt: number;
  subscriptions: number;
}

/**
 * Records that belong to a principal, within its quota and its site's. Each site, and each principal without one, has
 * an index that is itself a record, so the bounds hold on any store and across replicas.
 */
export interface Holdings {
  /** Writes a record, and removes others if that passes a quota. */
  add(principal: Principal, key: string, fields: Fields, ttlMs?: number): Promise<void>;
  /** Notes that a record is still in use. */
  renew(principal: Principal, key: string, subscriptions: number): Promise<void>;
  take(principal: Principal, key: string): Promise<Fields | undefined>;
  /** What the principal and the rest of its site hold. */
  list(principal: Principal): Promise<Holding[]>;
}

let lastTime = 0;

/** Never the same twice, so that the records of one millisecond keep their order. */
function now(): number {
  lastTime = Math.max(Date.now(), lastTime + 0.001);
  return lastTime;
}

export function createHoldings(
  store: Store,
  limits: ResolvedLimits,
  kind: 'sessions' | 'tokens' | 'handles',
  name: string,
  lifetimeMs: number,
): Holdings {
  const table = kind === 'sessions' ? kind : 'tokens';
  const indexOf = ({ siteId, id }: Principal): string => `index:${fingerprint([name, kind, siteId ?? [id]])}`;
  const trims = new Map<string, { done: Promise<void>; started: boolean }>();

  // A session is renewed less often than it is used, so its entry has to outlast it.
  const enter = (principal: Principal, key: string, subscriptions: number, ttlMs = lifetimeMs): Promise<void> => {
    const usedAt = now();
    const entry = [ownerKey(principal), usedAt, usedAt + ttlMs * 1.1, subscriptions];
    return store.write(table, indexOf(principal), { [key]: JSON.stringify(entry) }, 2 * Math.max(ttlMs, lifetimeMs));
  };

  async function read(index: string): Promise<Holding[]> {
    return Object.entries((await store.read(table, index)) ?? {}).map(([key, entry]) => {
      const [owner, usedAt, expiresAt, subscriptions] = JSON.parse(entry);
      return { key, owner, usedAt, expiresAt, subscriptions };
    });
  }

  const strike = (index: string, keys: string[]): Promise<void> =>
    store.write(table, index, Object.fromEntries(keys.map((key) => [key, null])));

  async function trim(index: string, siteQuota: number): Promise<void> {
    const all = await read(index);
    const time = Date.now();
    const live = all.filter(({ expiresAt }) => expiresAt > time).sort((a, b) => a.usedAt - b.usedAt);
    const evicted = surplus(live, ({ owner }) => owner, limits.principal[kind], siteQuota);
    const gone = [...evicted, ...all.filter(({ expiresAt }) => expiresAt <= time)].map(({ key }) => key);
    await Promise.all(evicted.map(({ key }) => store.take(table, key)));
    if (gone.length > 0) await strike(index, gone);
  }

  /** A burst shares one pass over its index. A pass for each record would take quadratic time. */
  function trimSoon(principal: Principal): Promise<void> {
    const index = indexOf(principal);
    const earlier = trims.get(index);
    if (earlier && !earlier.started) return earlier.done;
    const pass = { started: false, done: Promise.allSettled([earlier?.done]).then(run) };
    async function run(): Promise<void> {
      pass.started = true;
      try {
        await trim(index, principal.siteId === undefined ? Number.POSITIVE_INFINITY : limits.site[kind]);
      } finally {
        if (trims.get(index) === pass) trims.delete(index);
      }
    }
    trims.set(index, pass);
    return pass.done;
  }

  return {
    async add(principal, key, fields, ttlMs = lifetimeMs) {
      const site = principal.siteId === undefined ? undefined : { site: String(principal.siteId) };
      const record = { ...fields, ...site, owner: ownerKey(principal) };
      await Promise.all([store.write(table, key, record, ttlMs), enter(principal, key, 0, ttlMs)]);
      await trimSoon(principal);
    },
    renew: enter,
    async take(principal, key) {
      const fields = await store.take(table, key);
      if (fields) await strike(indexOf(principal), [key]);
      return fields;
    },
    list: async (principal) => (await read(indexOf(principal))).filter(({ expiresAt }) => expiresAt > Date.now()),
  };
}

/**
 * What has to go, of items given oldest first, for no holder to have more than `each` and all to have at most `total`.
 * Whoever holds the most gives way, so that a flood costs only the one who sent it.
 */
export function surplus<T>(items: readonly T[], holderOf: (item: T) => unknown, each: number, total: number): T[] {
  if (items.length <= Math.min(each, total)) return [];
  const counts = new Map<unknown, number>();
  // An item's depth is how many of its holder's items are at least as new.
  const ranked = items.toReversed().map((item) => {
    const holder = holderOf(item);
    const depth = (counts.get(holder) ?? 0) + 1;
    counts.set(holder, depth);
    return { item, depth };
  });
  return ranked
    .sort((a, b) => a.depth - b.depth)
    .filter(({ depth }, place) => depth > each || place >= total)
    .map(({ item }) => item);
}
