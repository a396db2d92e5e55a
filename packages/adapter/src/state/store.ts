import { within } from '../deadline.js';
import type { Log } from '../log.js';
import { Refusal } from '../protocol/errors.js';

/** A kind of record. `settings` records never expire and must never be evicted; the others always have a lifetime. */
export type Table = 'settings' | 'sessions' | 'tokens';

/** A record: text by field name. */
export type Fields = Readonly<Record<string, string>>;

/** Fields to set, and with `null` to remove. */
export type Changes = Readonly<Record<string, string | null>>;

/**
 * Holds all that changes while a server runs, so that replicas which share a store can answer any request.
 * A method that rejects or hangs makes the request fail with `store_unavailable`.
 */
export interface Store {
  /** Returns a record, or nothing if it has no fields. With `ttlMs`, an existing record's lifetime starts afresh. */
  read(table: Table, id: string, ttlMs?: number): Promise<Fields | undefined>;
  /**
   * Sets some fields in one atomic step and leaves the rest; `null` removes a field. With `ttlMs`, the record expires
   * that long from now.
   */
  write(table: Table, id: string, fields: Changes, ttlMs?: number): Promise<void>;
  /** Removes a record and returns it. Of several racing callers, exactly one gets it. */
  take(table: Table, id: string): Promise<Fields | undefined>;
  /** Sends a message to every subscriber on every replica, this one included. */
  publish(message: string): Promise<void>;
  /**
   * Resolves, once messages are being received, to a function that stops them. After a gap in which some may have been
   * lost, the listener is called with no message.
   */
  subscribe(listener: (message?: string) => void): Promise<() => void>;
}

/** Turns a store's failures and silences into one clear refusal, and logs their cause. */
export function failingClosed(store: Store, log: Log, timeoutMs: number): Store {
  async function attempt<T>(operation: () => Promise<T>): Promise<T> {
    try {
      return await within(timeoutMs, operation());
    } catch (error) {
      log({ level: 'error', event: 'store_failed', message: 'The store failed, so a request was refused.', error });
      const message = 'The server cannot reach its state store. Try again shortly.';
      throw new Refusal('store_unavailable', message, { cause: error });
    }
  }
  return {
    read: (table, id, ttlMs) => attempt(() => store.read(table, id, ttlMs)),
    write: (table, id, fields, ttlMs) => attempt(() => store.write(table, id, fields, ttlMs)),
    take: (table, id) => attempt(() => store.take(table, id)),
    publish: (message) => attempt(() => store.publish(message)),
    subscribe: (listener) => attempt(() => store.subscribe(listener)),
  };
}

/** A record after a write. Nothing if no field is left. */
export function applyChanges(fields: Fields | undefined, changes: Changes): Fields | undefined {
  const kept = Object.entries({ ...fields, ...changes }).filter(
    (entry): entry is [string, string] => entry[1] !== null,
  );
  return kept.length > 0 ? Object.freeze(Object.fromEntries(kept)) : undefined;
}
