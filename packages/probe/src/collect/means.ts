import type { Hooks } from '../model/hooks.js';
import type { Principal } from '../model/plan.js';
import type { Caller, Kind } from '../survey/model.js';
import type { Connection } from '../wire/connection.js';
import type { Guise } from '../wire/guise.js';
import { type Login, login } from '../wire/login.js';
import { type McpRequest, STATELESS } from '../wire/message.js';
import type { Line } from './line.js';
import { type Part, part } from './part.js';
import type { Path } from './path.js';
import type { Survey } from './survey.js';

const KIND_OF: Record<string, Kind> = { 'tools/call': 'tool', 'prompts/get': 'prompt', 'resources/read': 'resource' };
const CANDIDATES = 6;
const LOGINS = 3;
const REPEATS = 4;

/** Requests that a caller should be served: first those that everyone may make, and that need the least made up. */
export function sentinelCandidates(survey: Survey, { principal, protocol }: Connection, method: string): McpRequest[] {
  const caller = survey.callers.find((it) => it.principal === principal && it.stateless === (protocol === STATELESS));
  const kind = KIND_OF[method];
  if (!caller || !kind) return [];
  return survey
    .usable(caller, kind)
    .map((item) => ({ item, ...survey.usage(item) }))
    .sort(
      (a, b) =>
        b.item.listers.length - a.item.listers.length || Object.keys(a.valid).length - Object.keys(b.valid).length,
    )
    .slice(0, CANDIDATES)
    .map(({ request, subject }) => request(subject()));
}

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

/** A failure needs a repeat, with the sentinel served before and after. */
export async function repeated(line: Line, method: string, observe: () => Promise<Part>): Promise<Part> {
  const first = await observe();
  if (first.status !== 'fail') return first;
  for (let tries = 0; tries < REPEATS && (await line.recover(method)) !== 'down'; tries++) {
    const again = await observe();
    const steady = (await line.recover(method)) === 'steady';
    if (steady && (again.status !== 'fail' || again.cause === first.cause)) return again;
  }
  return part.undecided('trouble kept a failure from being repeated', first.items[0]);
}

/** Hooks that tell the path when the server is altered, and that have what was learnt before forgotten. */
export function noticing(hooks: Hooks, { altered }: Path, forget: () => void): Hooks {
  const wrap = <T>(hook: ((input: T) => unknown) | undefined, change: (input: T) => [what: string, on: boolean]) =>
    hook &&
    (async (input: T): Promise<unknown> => {
      const [what, on] = change(input);
      if (on) altered.add(what);
      try {
        return await hook(input);
      } finally {
        if (!on) altered.delete(what);
        forget();
      }
    });
  return {
    ...hooks,
    policy: wrap(hooks.policy, ({ principal, tool, hidden }) => [`policy ${principal} ${tool}`, hidden]),
    pause: wrap(hooks.pause, ({ paused }) => ['pause', paused]),
    outage: wrap(hooks.outage, ({ failing }) => ['outage', failing]),
  };
}
