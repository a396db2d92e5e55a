import { randomBytes } from 'node:crypto';
import { ownerKey, type Principal } from '../policy/principal.js';
import { fingerprint } from './fingerprint.js';
import { createHoldings } from './holdings.js';
import type { ResolvedLimits } from './limits.js';
import type { Fields, Store } from './store.js';

/** Single-use tokens that one principal can spend, on one server, for one purpose. */
export interface Tokens {
  issue(fields: Fields): Promise<string>;
  /** What the token was issued with. Nothing if it is unknown, used, expired or another principal's. */
  spend(token: unknown): Promise<Fields | undefined>;
}

export function createTokens(
  store: Store,
  limits: ResolvedLimits,
  server: string,
): (principal: Principal, purpose: string) => Tokens {
  const holdings = createHoldings(store, limits, 'tokens', server, limits.tokenMs);
  return (principal, purpose) => {
    // The holder is hashed into the key, so nobody else can use a token or burn it, and the store never holds one.
    const keyOf = (token: unknown): string => fingerprint([[server, ownerKey(principal), purpose], token]);
    return {
      async issue(fields) {
        const token = randomBytes(24).toString('hex');
        await holdings.add(principal, keyOf(token), fields);
        return token;
      },
      spend: (token) => holdings.take(principal, keyOf(token)),
    };
  };
}
