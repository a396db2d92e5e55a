import { LRUCache } from 'lru-cache';
import { type Awaitable, isThenable } from '../deadline.js';
import { askEach, type Consult } from '../policy/consult.js';
import type { Principal } from '../policy/principal.js';
import type { Ability } from './registry/definitions.js';
import type { Server } from './server.js';

/** Which of the three ability tools is asking. */
export type ExposurePath = 'discover' | 'get_info' | 'execute';

/** What an exposure filter knows about a request. It is frozen, and the three tools differ only in `path`. */
export interface ExposureContext {
  /** Absent outside an MCP request. */
  readonly server: Server | undefined;
  readonly principalId: string;
  readonly roles: readonly string[];
  readonly siteId: string | undefined;
  /** The principal's, or an empty object. */
  readonly attributes: Readonly<Record<string, unknown>>;
  readonly path: ExposurePath;
}

/**
 * Widens or narrows what the ability tools expose. `exposed` is the previous filter's answer, or the `public` flag.
 *
 * Exposure is not authorization: `true` skips neither authentication, the other gates nor the ability's own permission.
 * One that returns no boolean denies, and no later filter can undo that. If it throws or hangs, the request gets a 503.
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
    attributes: Object.freeze({ ...principal.attributes }),
    path,
  });
  if (request) revisions.set(context, request.revision);
  return context;
}

/** Runs the chain for many abilities at once, so that a filter which hangs costs one timeout and not one for each. */
export async function exposedAmong(
  filters: readonly ExposureFilter[],
  abilities: readonly Ability[],
  context: ExposureContext,
  consult: Consult,
): Promise<boolean[]> {
  let exposed = new Map(abilities.map((ability) => [ability, ability.public]));
  for (const filter of filters) {
    const open = [...exposed];
    const answers = await consult([...exposed.keys()], () => askEach(open, ([one, so]) => filter(so, one, context)));
    exposed = new Map();
    for (const [index, [ability]] of open.entries()) {
      const answer = answers[index];
      if (typeof answer === 'boolean') exposed.set(ability, answer);
    }
  }
  return abilities.map((ability) => exposed.get(ability) === true);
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

  const identityOf = (part: object | bigint): unknown => (typeof part === 'bigint' ? String(part) : numberOf(part));

  return (exposed, ability, context) => {
    const { server, ...fields } = context;
    const given = [exposed, numberOf(ability), server && numberOf(server), fields, revisions.get(context)];
    // JSON would make all sets and maps among the attributes equal, and would not see into a class.
    const key = JSON.stringify(given, (_, part) => (isPlain(part) ? part : { '#': identityOf(part) }));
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

function isPlain(value: unknown): boolean {
  if (Object(value) !== value) return typeof value !== 'bigint';
  return Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
}
