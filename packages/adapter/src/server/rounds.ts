import { LRUCache } from 'lru-cache';
import { Refusal } from '../protocol/errors.js';
import { InputRequired } from './asking.js';

/** One request of a call. Under protocol 2026-07-28, each question to the client ends one. */
interface Round {
  run(): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface Waiting {
  resume(round: Round): void;
  abandon(error: Error): void;
}

const MIN_BYTES = 16 * 1024;

/** A call that is pushed out, or that comes back to another replica, starts its interceptors afresh. */
const waiting = new LRUCache<string, Waiting>({
  maxSize: 64 * 1024 * 1024,
  ttlAutopurge: true,
  dispose({ abandon }, _, reason) {
    if (reason !== 'delete') abandon(new Refusal('client_did_not_answer', 'The client did not come back here.'));
  },
});

/**
 * Runs one round inside interceptors that span the whole call. Their `next` stays pending while the client answers, as
 * it does in a session, so they see one call and its final result.
 */
export function spanRounds(
  { id, params, ttlMs }: { id: string; params: object; ttlMs: number },
  intercept: (work: () => Promise<unknown>) => Promise<unknown>,
  run: Round['run'],
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    let round: Round = { run, resolve, reject };
    const earlier = waiting.get(id);
    waiting.delete(id);
    if (earlier) return earlier.resume(round);

    async function work(): Promise<unknown> {
      try {
        return await round.run();
      } catch (error) {
        if (!(error instanceof InputRequired)) throw error;
        round.reject(error);
        const size = MIN_BYTES + JSON.stringify(params).length;
        round = await new Promise((resume, abandon) => waiting.set(id, { resume, abandon }, { ttl: ttlMs, size }));
        return work();
      }
    }
    intercept(work)
      .finally(() => waiting.delete(id))
      .then(
        (result) => round.resolve(result),
        (error: unknown) => round.reject(error),
      );
  });
}
