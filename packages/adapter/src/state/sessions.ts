import { randomUUID } from 'node:crypto';
import { ownerKey, type Principal } from '../policy/principal.js';
import type { Peer } from '../protocol/peer.js';
import { createHoldings } from './holdings.js';
import type { ResolvedLimits } from './limits.js';
import type { Fields, Store } from './store.js';
import { assertSubscriptionQuota, tooManySubscriptions } from './streams.js';

/** One session, as read for one request. */
export interface Session {
  readonly id: string;
  readonly peer: Peer;
  /** What it was opened with besides, such as the session that stands behind it. */
  readonly extra?: Fields;
  setPeer(peer: Peer): Promise<void>;
  setExtra(extra: Fields): Promise<void>;
  subscribe(uri: string): Promise<void>;
  unsubscribe(uri: string): Promise<void>;
  /** Reads afresh and keeps the session alive. Nothing if it has ended. */
  subscriptions(): Promise<string[] | undefined>;
  end(): Promise<void>;
}

export interface Sessions {
  open(principal: Principal, peer: Peer, extra?: Fields): Promise<Session>;
  /** Another principal's session is as missing as one that never was. */
  find(id: string, principal: Principal): Promise<Session | undefined>;
}

const SUBSCRIPTION = 'uri:';

export function createSessions(store: Store, limits: ResolvedLimits, server: string): Sessions {
  const { sessionMs } = limits;
  const holdings = createHoldings(store, limits, 'sessions', server, sessionMs);
  const keyOf = (id: string): string => `${server}:${id}`;

  async function use(id: string, principal: Principal): Promise<Fields | undefined> {
    const fields = await store.read('sessions', keyOf(id), sessionMs);
    if (fields?.owner !== ownerKey(principal)) return undefined;
    // Not for every request, which would double what one costs. A store that is full still serves the session.
    if (Date.now() - Number(fields.renewed ?? 0) > sessionMs / 60) {
      await Promise.allSettled([
        store.write('sessions', keyOf(id), { renewed: String(Date.now()) }, sessionMs),
        holdings.renew(principal, keyOf(id), urisOf(fields).length),
      ]);
    }
    return fields;
  }

  function session(id: string, principal: Principal, peer: Peer, extra?: Fields): Session {
    const write = (fields: Record<string, string | null>): Promise<void> =>
      store.write('sessions', keyOf(id), fields, sessionMs);

    async function subscriptions(): Promise<string[] | undefined> {
      const fields = await use(id, principal);
      return fields && urisOf(fields);
    }

    /** Resolves to how many the session then has. */
    async function mark(uri: string, value: 'true' | null): Promise<number> {
      await write({ [SUBSCRIPTION + uri]: value });
      const count = (await subscriptions())?.length ?? 0;
      await holdings.renew(principal, keyOf(id), count);
      return count;
    }

    return {
      id,
      peer,
      extra,
      subscriptions,
      setPeer: (next) => write({ peer: JSON.stringify(next) }),
      setExtra: (next) => write({ extra: JSON.stringify(next) }),
      unsubscribe: async (uri) => void (await mark(uri, null)),
      end: async () => void (await holdings.take(principal, keyOf(id))),
      async subscribe(uri) {
        // Counted after writing, so that racing requests cannot each find room.
        const count = await mark(uri, 'true');
        try {
          if (count > limits.subscriptions) throw tooManySubscriptions(limits.subscriptions);
          assertSubscriptionQuota(limits, principal, await holdings.list(principal));
        } catch (error) {
          await mark(uri, null);
          throw error;
        }
      },
    };
  }

  return {
    async open(principal, peer, extra) {
      const id = randomUUID();
      await holdings.add(principal, keyOf(id), {
        peer: JSON.stringify(peer),
        renewed: String(Date.now()),
        ...(extra && { extra: JSON.stringify(extra) }),
      });
      return session(id, principal, peer, extra);
    },
    async find(id, principal) {
      const { peer, extra } = (/^[\da-f-]{36}$/.test(id) && (await use(id, principal))) || {};
      return peer ? session(id, principal, JSON.parse(peer), extra && JSON.parse(extra)) : undefined;
    },
  };
}

function urisOf(fields: Fields): string[] {
  return Object.keys(fields)
    .filter((field) => field.startsWith(SUBSCRIPTION))
    .map((field) => field.slice(SUBSCRIPTION.length));
}
