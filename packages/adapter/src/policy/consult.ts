import { type Awaitable, isThenable, within } from '../deadline.js';
import type { Log } from '../log.js';

export const POLICY_TIMEOUT_MS = 2000;

/** Runs a user's policy function about `subject`. Gives nothing, and logs why, unless that gives a boolean in time. */
export type Consult = (subject: string, ask: () => unknown) => Awaitable<boolean | undefined>;

/** One for each request: a broken policy fails for every item of a list, and one line of log says enough. */
export function createConsult(timeoutMs: number, log: Log): Consult {
  let logged = false;

  function failed(subject: string, error: unknown): undefined {
    if (logged) return;
    logged = true;
    log({ level: 'error', event: 'policy_failed', message: `A policy failed, so "${subject}" was denied.`, error });
  }

  function verdict(subject: string, answer: unknown): boolean | undefined {
    if (typeof answer === 'boolean') return answer;
    return failed(subject, new TypeError(`Expected true or false, got a value of type ${typeof answer}`));
  }

  return (subject, ask) => {
    try {
      const answer = ask();
      if (!isThenable(answer)) return verdict(subject, answer);
      return within(timeoutMs, answer).then(
        (settled) => verdict(subject, settled),
        (error: unknown) => failed(subject, error),
      );
    } catch (error) {
      return failed(subject, error);
    }
  };
}
