import { wordingOf } from '../judge/trouble.js';
import type { Principal } from '../model/plan.js';
import type { Caller } from '../survey/model.js';
import type { Guise } from '../wire/guise.js';
import { type Login, login } from '../wire/login.js';
import type { Survey } from './survey.js';

const LOGINS = 3;

/** A new connection. A principal who was let in before and is not now has met trouble, and tries again. */
export async function reconnect(
  { traffic, path, memory }: Survey,
  principal: Principal,
  like: Caller,
  protocol = like.connection.protocol,
  guise?: Guise,
): Promise<Login> {
  const expected = like.admitted && principal === like.principal && path.altered.size === 0;
  for (let tries = 1; ; tries++) {
    const attempt = path.guard(await login(traffic, principal, protocol, like.connection.transport === 'sse', guise));
    if (attempt.admitted || !expected || tries === LOGINS) return attempt;
    const objection = guise && !attempt.hello.failure ? wordingOf(attempt.hello, guise) : undefined;
    if (objection && memory.objections.has(objection)) return attempt;
    const state = await path.lineOf(like.connection).recover('initialize');
    const believed = state === 'steady' && tries > 1;
    if (believed && objection) memory.objections.add(objection);
    if (believed || state === 'down') return attempt;
    await attempt.connection.close();
  }
}

/** A caller's second connection, which lasts until the run ends or a check `takes` it over. */
export async function spare({ memory, reconnect }: Survey, caller: Caller, takes = false): Promise<Login> {
  const login = memory.spares.get(caller) ?? (await reconnect(caller));
  if (takes) memory.spares.delete(caller);
  else if (login.admitted) memory.spares.set(caller, login);
  return login;
}
