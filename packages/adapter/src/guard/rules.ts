import type { Awaitable } from '../deadline.js';
import type { Audit } from '../filter/audit.js';
import type { Entry } from '../filter/catalog.js';
import { createFilter, type Filter } from '../filter/filter.js';
import { findMistake } from '../filter/mistakes.js';
import type { Log } from '../log.js';
import { identify } from '../policy/identify.js';
import { assertFlags, assertObject } from '../policy/keys.js';
import type { Policy } from '../policy/policy.js';
import type { Principal } from '../policy/principal.js';
import type { Kind } from '../protocol/methods.js';
import { placeGuard } from '../state/default-store.js';
import type { Limits } from '../state/limits.js';
import { memoryStore } from '../state/memory.js';
import type { Controls } from '../state/settings.js';
import type { Store } from '../state/store.js';
import { type Credentials, principalOf } from './credentials.js';
import { type CompiledTraits, compileTraits, type Traits } from './traits.js';

/** The adapter's policy, and what an existing server's registrations do not say. */
export interface GuardPolicy extends Policy {
  /** The site's tier until the owner changes it. Default `admin`, so that guarding hides only what you name. */
  tier?: Policy['tier'];
  /** Tags, tiers and capabilities by name, URI or URI template, with `*`. Tags add up; else the most specific key wins. */
  items?: Readonly<Record<string, Traits>>;
}

/** A guard's policy, and how it is put to work. */
export interface GuardOptions extends GuardPolicy {
  /** Names each request's caller. Nothing, or an error, refuses the request. Default: from `authInfo`, else `anonymous`. */
  authenticate?(credentials: Credentials): Awaitable<Principal | null | undefined>;
  /** Adds the `get-site-info` tool, which reports the withheld counts. Default `false`. */
  siteInfo?: boolean;
  /** Names the server to policies and in the store. Replicas share it. Default `default`. */
  id?: string;
  /** Default: settings on disk, apart for each application and guard, and the owners of tasks in memory. */
  store?: Store;
  /** Default: JSON lines on stderr. */
  log?: Log;
  /** Gets one event for each decision, with the true reason for a refusal. */
  audit?: Audit;
  limits?: Partial<Limits>;
}

/** A compiled policy with its owner's controls. Any number of servers can share one. */
export interface Guard extends Omit<Controls, 'resourceUpdated'> {
  /**
   * Replaces the policy in this process, from the next request, and tells the callers whose lists change. `items` stay
   * unless it has its own. If the new one is wrong, this rejects and the old one stays.
   */
  setPolicy(policy: GuardPolicy): Promise<void>;
}

/** The inside of a guard. */
export interface Rules {
  options: GuardOptions;
  filter: Filter;
  traits: CompiledTraits;
  /** Nothing if the credentials name no one. It rejects during an outage. */
  identify(credentials: Credentials): Promise<Principal | undefined>;
  /** What the server that was guarded or listed last has, to hold a switch or a new policy against. */
  known?(kind: Kind, traits: CompiledTraits): readonly Entry[] | undefined;
}

const compiled = new WeakMap<object, Rules>();

/**
 * Compiles a policy once, for all the servers that a factory builds, and returns the owner's controls over them.
 *
 * @throws If the options are wrong.
 * @example
 * ```js
 * const policy = createGuard({ authenticate, items: { 'billing_*': { capability: 'billing' } } });
 * const handler = guardHandler(createMcpHandler(() => guard(buildServer(), policy)));
 * await policy.setEnabled('search', false);
 * ```
 */
export function createGuard(options: GuardOptions): Guard {
  const rules = compile(options, placeGuard);
  const { resourceUpdated: _, ...controls } = rules.filter.state.controls;
  const guard = Object.freeze({ ...controls, setPolicy: rules.setPolicy });
  compiled.set(guard, rules);
  return guard;
}

const scratch = memoryStore();

export function rulesOf(policy: Guard | GuardOptions): Rules {
  // Nobody holds such a guard's controls, so it has settings only if it names a place for them. It may be made afresh
  // for each request, and must still know whose task is whose.
  const place = ({ id, store }: GuardOptions): Place => ({
    id: id ?? 'default',
    store: store ?? (id === undefined ? scratch : undefined),
  });
  return compiled.get(policy) ?? compile(policy as GuardOptions, place);
}

type Place = { id: string; store?: Store };

function compile(options: GuardOptions, place: (options: GuardOptions) => Place): Rules & Pick<Guard, 'setPolicy'> {
  if (typeof options !== 'object' || options === null) throw new TypeError('guard() needs a policy.');
  assertObject(options, 'guard(): the policy');
  assertFlags(options, ['siteInfo'], 'guard()');
  const { authenticate, siteInfo, id: _id, store: _store, log, audit, limits, ...given } = options;
  if ('authenticate' in options && typeof authenticate !== 'function') {
    throw new TypeError('guard(): "authenticate" must be a function.');
  }
  let current = split(given);

  function assertSwitch(name: string): void {
    const mistake = findMistake(String(name), rules.known?.('tool', current.traits) ?? [], { literal: true });
    if (typeof mistake === 'object') throw new Error(`guard() has no tool "${name}". Did you mean "${mistake.meant}"?`);
  }
  const { policy, traits } = current;
  const settled = { owner: 'guard()', bindsState: true, siteInfo, log, audit, limits, assertSwitch };
  const filter = createFilter({ ...settled, policy, rules: traits.rules, ...place(options) });

  const rules: Rules & Pick<Guard, 'setPolicy'> = {
    options,
    filter,
    get traits() {
      return current.traits;
    },
    async identify(credentials) {
      if (authenticate)
        return identify({ limits: filter.state.limits, log: filter.log }, () => authenticate(credentials));
      return principalOf(credentials, Object.values(filter.policy.scopes), current.tiered);
    },
    async setPolicy(replacement) {
      assertObject(replacement, 'guard(): the policy');
      const next = split(replacement, current.traits);
      const entriesOf = (kind: Kind): readonly Entry[] | undefined => rules.known?.(kind, next.traits);
      const onSet = (): void => {
        current = next;
      };
      await filter.setPolicy(next.policy, { rules: next.traits.rules, entriesOf, onSet });
    },
  };
  return rules;
}

function split(
  { items, ...policy }: GuardPolicy,
  kept = compileTraits({}),
): { policy: Policy; traits: CompiledTraits; tiered: boolean } {
  const traits = items === undefined ? kept : compileTraits(items);
  return {
    policy: { ...policy, tier: policy.tier ?? 'admin' },
    traits,
    tiered: traits.namesTier || 'scopes' in policy,
  };
}
