import { randomUUID } from 'node:crypto';
import { type ClientHint, ownerKey, type Principal } from '../policy/principal.js';
import { Refusal } from '../protocol/errors.js';
import type { LogLevel } from '../server/context.js';
import type { Fields, Store } from './store.js';

/** What a client said about itself: at the handshake, or with each request. It holds no rights. */
export interface Peer {
  client?: ClientHint;
  /** Which of sampling, elicitation and roots it declared. */
  capabilities: readonly string[];
  /** The least severe message that it wants. Absent for none. */
  logLevel?: LogLevel;
}

/** One session, as read for one request. */
export interface Session {
  readonly id: string;
  readonly peer: Peer;
  setPeer(peer: Peer): Promise<void>;
  subscribe(uri: string, limit: number): Promise<void>;
  unsubscribe(uri: string): Promise<void>;
  /** Reads afresh and keeps the session alive. Nothing if it has ended. */
  subscriptions(): Promise<string[] | undefined>;
  end(): Promise<void>;
}

export interface Sessions {
  open(principal: Principal, peer: Peer): Promise<Session>;
  /** Another principal's session is as missing as one that never was. */
  find(id: string, principal: Principal): Promise<Session | undefined>;
}

const SUBSCRIPTION = 'uri:';

export function tooManySubscriptions(limit: number): Refusal {
  return new Refusal('too_many_subscriptions', `At most ${limit} resources can be subscribed to at once.`);
}

/** Without `ttlMs`, sessions last as long as the store. */
export function createSessions(store: Store, server: string, ttlMs?: number): Sessions {
  const keyOf = (id: string): string => `${server}:${id}`;

  function session(id: string, peer: Peer): Session {
    const write = (fields: Record<string, string | null>): Promise<void> =>
      store.write('sessions', keyOf(id), fields, ttlMs);
    async function subscriptions(): Promise<string[] | undefined> {
      const fields = await store.read('sessions', keyOf(id), ttlMs);
      return fields?.owner === undefined ? undefined : urisOf(fields);
    }
    return {
      id,
      peer,
      subscriptions,
      setPeer: (next) => write({ peer: JSON.stringify(next) }),
      unsubscribe: (uri) => write({ [SUBSCRIPTION + uri]: null }),
      end: async () => void (await store.take('sessions', keyOf(id))),
      async subscribe(uri, limit) {
        // Counted after writing, so that racing requests cannot each find room.
        await write({ [SUBSCRIPTION + uri]: 'true' });
        if (((await subscriptions())?.length ?? 0) <= limit) return;
        await write({ [SUBSCRIPTION + uri]: null });
        throw tooManySubscriptions(limit);
      },
    };
  }

  return {
    async open(principal, peer) {
      const id = randomUUID();
      await store.write('sessions', keyOf(id), { owner: ownerKey(principal), peer: JSON.stringify(peer) }, ttlMs);
      return session(id, peer);
    },
    async find(id, principal) {
      const fields = /^[\da-f-]{36}$/.test(id) ? await store.read('sessions', keyOf(id), ttlMs) : undefined;
      return fields?.owner === ownerKey(principal) && fields.peer ? session(id, JSON.parse(fields.peer)) : undefined;
    },
  };
}

function urisOf(fields: Fields): string[] {
  return Object.keys(fields)
    .filter((field) => field.startsWith(SUBSCRIPTION))
    .map((field) => field.slice(SUBSCRIPTION.length));
}
