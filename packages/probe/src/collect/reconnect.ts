import type { Principal } from '../model/plan.js';
import type { Caller } from '../survey/model.js';
import type { Guise } from '../wire/guise.js';
import { type Login, login } from '../wire/login.js';
import type { Survey } from './survey.js';

const LOGINS = 3;

/** A new connection. A principal who was let in before and is not now has met trouble, and tries again. */
export async function reconnect(
  { traffic, path }: Survey,
  principal: Principal,
  like: Caller,
  protocol = like.connection.protocol,
  guise?: Guise,
): Promise<Login> {
  const expected = like.admitted && principal === like.principal && path.altered.size === 0;
  for (let tries = 1; ; tries++) {
    const attempt = path.guard(await login(traffic, principal, protocol, like.connection.transport === 'sse', guise));
    if (attempt.admitted || !expected || tries === LOGINS) return attempt;
    const state = await path.lineOf(like.connection).recover('initialize');
    if (state === 'down' || (state === 'steady' && tries > 1)) return attempt;
    await attempt.connection.close();
  }
}

/** A caller's second connection, which lasts until the run ends. */
export async function spare({ memory, reconnect }: Survey, caller: Caller): Promise<Login> {
  const login = memory.spares.get(caller) ?? (await reconnect(caller));
  if (login.admitted) memory.spares.set(caller, login);
  return login;
}
