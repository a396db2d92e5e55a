import type { Caller } from '../filter/caller.js';
import type { Log } from '../log.js';
import { Refusal, Unavailable } from '../protocol/errors.js';

/**
 * Runs an ability's or a template's `permission`, and gives its refusal unless it permits. An error denies, since it
 * may come of the caller's own input. Only hanging, or throwing `Unavailable`, is an outage.
 */
export async function refusalBy(
  { consult, log }: Caller,
  name: string,
  ask: () => unknown,
): Promise<Refusal | undefined> {
  let refusal = new Refusal('permission_denied', 'Permission denied. Use an account that is allowed to do this.');
  const [answer] = await consult([{ name }], async () => {
    const given = await answerOf(ask, name, log);
    if (!(given instanceof Refusal)) return [given];
    refusal = given;
    return [false];
  });
  return answer === true ? undefined : refusal;
}

async function answerOf(ask: () => unknown, name: string, log: Log): Promise<unknown> {
  try {
    return await ask();
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    if (error instanceof Refusal) return error;
    log({
      level: 'error',
      event: 'policy_failed',
      message: `The permission check of "${name}" threw, so it denied.`,
      error,
    });
    return false;
  }
}
