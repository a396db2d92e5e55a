import { remember } from '../model/collections.js';

/** Stops sending what keeps hanging, so that a stuck server costs a few timeouts and not one for each request. */
export interface Breaker {
  /** Why a request in these scopes is no longer sent. */
  tripped(scopes: readonly string[]): string | undefined;
  answered(scopes: readonly string[]): void;
  stalled(scopes: readonly string[], startedAt: number, reason: string): void;
}

const STRIKES = 3;

export function createBreaker(): Breaker {
  const records = new Map<string, { strikes: number; at: number; reason: string }>();
  return {
    tripped: (scopes) =>
      scopes.map((scope) => records.get(scope)).find((record) => record && record.strikes >= STRIKES)?.reason,
    answered(scopes) {
      for (const scope of scopes) records.delete(scope);
    },
    stalled(scopes, startedAt, reason) {
      for (const scope of scopes) {
        const record = remember(records, scope, () => ({ strikes: 0, at: 0, reason }));
        // Requests that hung side by side are one strike.
        if (startedAt >= record.at) Object.assign(record, { strikes: record.strikes + 1, at: performance.now() });
      }
    },
  };
}
