import { type Awaitable, isThenable, within } from '../deadline.js';
import type { Log } from '../log.js';
import { Refusal } from '../protocol/errors.js';

export const POLICY_TIMEOUT_MS = 2000;

/**
 * Runs a user's policy function, which gives one answer for each subject. Only `true` permits. A function that throws
 * or hangs has decided nothing, so the request fails with `policy_unavailable`.
 */
export type Consult = (subjects: readonly { name: string }[], ask: () => unknown) => Awaitable<readonly unknown[]>;

/** One for each request: a broken policy fails for every item of a list, and one line of log says enough. */
export function createConsult(timeoutMs: number, log: Log): Consult {
  let logged = false;

  function report(message: string, error?: unknown): void {
    if (!logged) log({ level: 'error', event: 'policy_failed', message, error });
    logged = true;
  }

  function fail(error: unknown): never {
    report('A policy function failed, so the caller was told to try again.', error);
    throw new Refusal('policy_unavailable', 'The server cannot decide that at the moment. Try again shortly.');
  }

  return (subjects, ask) => {
    function checked(answers: unknown): readonly unknown[] {
      if (!Array.isArray(answers) || answers.length !== subjects.length) {
        throw new TypeError(`Expected an array of ${subjects.length} booleans, one for each item`);
      }
      const odd = answers.findIndex((answer) => typeof answer !== 'boolean');
      if (odd >= 0) report(`A policy function gave no boolean, so "${subjects[odd]?.name}" was denied.`);
      return answers;
    }
    try {
      const answers = ask();
      return isThenable(answers) ? within(timeoutMs, answers).then(checked).catch(fail) : checked(answers);
    } catch (error) {
      return fail(error);
    }
  };
}

/** Asks about all at once, and stays synchronous while the function does, since a list asks about every item. */
export function askEach<T>(subjects: readonly T[], ask: (subject: T) => unknown): Awaitable<unknown[]> {
  const answers: unknown[] = [];
  try {
    for (const subject of subjects) answers.push(ask(subject));
  } catch (error) {
    // Thrown from here, it would leave the earlier promises without a handler.
    answers.push(Promise.reject(error));
  }
  return answers.some((answer) => typeof answer !== 'boolean' && isThenable(answer)) ? Promise.all(answers) : answers;
}
