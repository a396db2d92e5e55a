import { LRUCache } from 'lru-cache';
import { type Awaitable, isThenable } from '../deadline.js';
import type { Consult } from '../policy/consult.js';
import type { Principal } from '../policy/principal.js';
import type { Server } from './define.js';
import type { Ability } from './registry/definitions.js';

/** Which of the three ability tools is asking. */
export type ExposurePath = 'discover' | 'get_info' | 'execute';

/** What an exposure filter knows about a request. It is frozen, and the three tools differ only in `path`. */
export interface ExposureContext {
  /** Absent outside an MCP request. */
  readonly server: Server | undefined;
  readonly principalId: string;
  readonly roles: readonly string[];
  readonly siteId: string | undefined;
  readonly path: ExposurePath;
}

/**
 * Widens or narrows what the ability tools expose. `exposed` is the previous filter's answer, or the `public` flag.
 *
 * Exposure is not authorization: `true` skips neither authentication, the other gates nor the ability's own permission.
 * A filter that throws, hangs or returns no boolean denies, and no later filter can undo that.
 */
export type ExposureFilter = (exposed: boolean, ability: Ability, context: ExposureContext) => Awaitable<boolean>;

/** The revision of the owner's settings under which each context was made. */
const revisions = new WeakMap<ExposureContext, string>();

/** The one place where a context is built. */
export function exposureContext(
  principal: Principal,
  path: ExposurePath,
  request?: { server: Server; revision: string },
): ExposureContext {
  const context = Object.freeze({
    server: request?.server,
    principalId: principal.id,
    roles: Object.freeze([...(principal.roles ?? [])]),
    siteId: principal.siteId,
    path,
  });
  if (request) revisions.set(context, request.revision);
  return context;
}

export function isExposed(
  filters: readonly ExposureFilter[],
  ability: Ability,
  context: ExposureContext,
  consult: Consult,
): Awaitable<boolean> {
  function from(index: number, exposed: boolean | undefined): Awaitable<boolean> {
    const filter = filters[index];
    if (exposed === undefined || filter === undefined) return exposed === true;
    const answer = consult(ability.name, () => filter(exposed, ability, context));
    return answer instanceof Promise ? answer.then((next) => from(index + 1, next)) : from(index + 1, answer);
  }
  return from(0, ability.public);
}

/** Bounds of {@link cacheExposure}. */
export interface ExposureCacheOptions {
  /** Default 10,000 decisions. */
  max?: number;
  /** Default 60,000. */
  ttlMs?: number;
}

/**
 * Remembers a slow filter's answers. The key is everything that the filter is given, so no dimension can be left out.
 * A change through the server's controls, or `policyChanged`, forgets them. Failures are not remembered.
 */
export function cacheExposure(
  filter: ExposureFilter,
  { max = 10_000, ttlMs = 60_000 }: ExposureCacheOptions = {},
): ExposureFilter {
  const answers = new LRUCache<string, boolean>({ max, ttl: ttlMs });
  // By identity, since two registries may use the same names.
  const numbers = new WeakMap<object, number>();
  let next = 0;
  function numberOf(object: object): number | undefined {
    if (!numbers.has(object)) numbers.set(object, next++);
    return numbers.get(object);
  }

  return (exposed, ability, context) => {
    const { server, ...fields } = context;
    const key = JSON.stringify([
      exposed,
      numberOf(ability),
      server && numberOf(server),
      fields,
      revisions.get(context),
    ]);
    const known = answers.get(key);
    if (known !== undefined) return known;

    function remember(answer: boolean): boolean {
      if (typeof answer === 'boolean') answers.set(key, answer);
      return answer;
    }
    const answer = filter(exposed, ability, context);
    return isThenable(answer) ? Promise.resolve(answer).then(remember) : remember(answer);
  };
}
