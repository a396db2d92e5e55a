import type { Awaitable } from '../deadline.js';
import { type Log, logToStderr } from '../log.js';
import { identify } from '../policy/identify.js';
import { type Caller, compilePolicy, createCaller, type Policy } from '../policy/policy.js';
import type { ClientHint, Principal } from '../policy/principal.js';
import { placeGuard } from '../state/default-store.js';
import type { Events } from '../state/events.js';
import { memoryStore } from '../state/memory.js';
import type { Controls } from '../state/settings.js';
import { openState } from '../state/state.js';
import type { Store } from '../state/store.js';
import { compileTraits, type Traits, type TraitsOf } from './traits.js';

/** What a request brings to say who sent it. */
export interface Credentials {
  /** Empty over stdio. */
  readonly headers: Headers;
  /** What the server's own bearer middleware verified, if it has any. */
  readonly authInfo?: {
    readonly token: string;
    readonly clientId: string;
    readonly scopes: string[];
    readonly extra?: Record<string, unknown>;
  };
}

/** The adapter's policy, and what an existing server's registrations do not say. */
export interface GuardOptions extends Policy {
  /** The site's tier until the owner changes it. Default `admin`, so that guarding hides only what you name. */
  tier?: Policy['tier'];
  /** Names each request's caller. Nothing, or an error, refuses the request. Default: everyone is `anonymous`. */
  authenticate?(credentials: Credentials): Awaitable<Principal | null | undefined>;
  /** Tags, tiers and capabilities by name, URI or URI template; `*` is a wildcard. Tags add up; later keys win. */
  items?: Readonly<Record<string, Traits>>;
  /** Adds the `get-site-info` tool, which reports the withheld counts. Default `false`. */
  siteInfo?: boolean;
  /** Names the server to policies and in the store. Replicas share it. Default `default`. */
  id?: string;
  /** Default: on disk, apart for each application and guard. */
  store?: Store;
  /** Default: JSON lines on stderr. */
  log?: Log;
}

/** A compiled policy with its owner's controls. Any number of servers can share one. */
export type Guard = Omit<Controls, 'resourceUpdated'>;

/** The inside of a guard. */
export interface Rules {
  options: GuardOptions;
  traitsOf: TraitsOf;
  events: Events;
  log: Log;
  identify(credentials: Credentials): Promise<Principal | undefined>;
  /** Reads the owner's settings afresh. Rejects with a refusal if the store fails. */
  callerFor(principal: Principal, client?: ClientHint): Promise<Caller>;
}

const ANONYMOUS: Principal = Object.freeze({ id: 'anonymous' });
const compiled = new WeakMap<object, Rules>();

/**
 * Compiles a policy once, for all the servers that a factory builds, and returns the owner's controls over them.
 *
 * @throws If the options are wrong.
 */
export function createGuard(options: GuardOptions): Guard {
  if (typeof options !== 'object' || options === null) throw new TypeError('guard() needs a policy.');
  const { authenticate, items = {}, siteInfo: _, id: _id, store: _store, log = logToStderr, ...rest } = options;
  if ('authenticate' in options && typeof authenticate !== 'function') {
    throw new TypeError('guard(): "authenticate" must be a function.');
  }
  const policy = compilePolicy({ ...rest, tier: rest.tier ?? 'admin' }, 'guard()');
  const traitsOf = compileTraits(items);
  const { id, store } = placeGuard(options);
  const state = openState({ id, store, log, deployed: () => policy.initial });
  const { resourceUpdated: _unused, ...controls } = state.controls;

  compiled.set(controls, {
    options,
    traitsOf,
    events: state.events,
    log,
    identify: async (credentials) =>
      authenticate ? identify({ limits: state.limits, log }, () => authenticate(credentials)) : ANONYMOUS,
    callerFor: async (principal, client) =>
      createCaller(policy, await state.settingsFor(principal.siteId), { serverId: id, principal, client }, log),
  });
  return Object.freeze(controls);
}

export function rulesOf(policy: Guard | GuardOptions): Rules {
  const known = compiled.get(policy);
  if (known) return known;
  if (typeof policy !== 'object' || policy === null) throw new TypeError('guard() needs a policy.');
  // Nobody holds this guard's controls, so it has settings only if it names a place for them.
  const { id, store = id === undefined ? memoryStore() : undefined } = policy as GuardOptions;
  return compiled.get(createGuard({ ...(policy as GuardOptions), id: id ?? 'default', store })) as Rules;
}
