import { createHash, randomBytes } from 'node:crypto';
import type { Fields, Store } from './store.js';

/** The SHA-256 of a JSON value, whatever the order of its keys at any depth. */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify(value, (_, part: unknown) =>
    typeof part === 'object' && part !== null && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
  return createHash('sha256').update(text).digest('hex');
}

/** Single-use tokens of one holder. */
export interface Tokens {
  issue(fields: Fields): Promise<string>;
  /** What the token was issued with. Nothing if it is unknown, used, expired or another holder's. */
  spend(token: unknown): Promise<Fields | undefined>;
}

/** The holder is hashed into the key, so nobody else can use a token or burn it, and the store never holds one. */
export function tokensOf(store: Store, holder: readonly string[], ttlMs: number): Tokens {
  return {
    async issue(fields) {
      const token = randomBytes(24).toString('hex');
      await store.write('tokens', fingerprint([holder, token]), fields, ttlMs);
      return token;
    },
    spend: (token) => store.take('tokens', fingerprint([holder, token])),
  };
}
