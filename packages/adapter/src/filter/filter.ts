import type { Awaitable } from '../deadline.js';
import { type Log, logToStderr, neverThrowing } from '../log.js';
import { createConsult } from '../policy/consult.js';
import { type CompiledPolicy, compilePolicy, type Policy, type Rule } from '../policy/policy.js';
import type { ClientHint, Principal } from '../policy/principal.js';
import { tierOfScopes } from '../policy/tiers.js';
import { NOTIFICATIONS } from '../protocol/methods.js';
import type { Limits } from '../state/limits.js';
import { openState, type State } from '../state/state.js';
import type { Store } from '../state/store.js';
import { type Audit, type Auditor, createAuditor } from './audit.js';
import type { Caller } from './caller.js';
import type { Catalog } from './catalog.js';
import type { ListOptions } from './lists.js';
import { createReview, type EntriesOf, type Review } from './mistakes.js';
import type { Behind } from './request.js';
import { withSiteInfo } from './site-info.js';
import { createVisit, type Visit } from './visit.js';

/** Describes a filter. */
export interface FilterOptions extends ListOptions {
  /** Names the server to policies and in the store. */
  id: string;
  /** Names it in errors. Default `Server "ID"`. */
  owner?: string;
  policy: Policy;
  /** The mount's own names and patterns, to be held against the catalogue with the policy's. */
  rules?: readonly Rule[];
  store?: Store;
  limits?: Partial<Limits>;
  log?: Log;
  audit?: Audit;
  /** Adds the `get-site-info` tool to every catalogue. */
  siteInfo?: boolean;
  /** Takes request state back only from the caller who got it, and for the same item. */
  bindsState?: boolean;
  /** The policy's functions only match patterns, against an item's alias too. */
  grants?: boolean;
  /** The name that a switch goes by, if the name is a tool's at all. */
  switchFor?(given: string): Awaitable<string | undefined>;
  /** Throws for a name that `setEnabled` is not to take. */
  assertSwitch?(given: string): Awaitable<void>;
}

/** Who is asking, and of which server. */
export interface Visitor extends Behind {
  principal: Principal;
  client?: ClientHint;
  catalog: Catalog;
}

/** What a mount adds to a new policy. */
export interface Replacement {
  rules?: readonly Rule[];
  entriesOf?: EntriesOf;
  /** Called in the very step in which the policy takes effect, for the mount to replace its own part. */
  onSet?(): void;
}

/** Decides lists, names, URIs and handles for any server that is put behind it. */
export interface Filter {
  readonly policy: CompiledPolicy;
  readonly state: State;
  readonly log: Log;
  /** For what a transport refuses before the filter sees it. */
  readonly audit: Auditor;
  visit(visitor: Visitor): Visit;
  /** Whether a notification from a client may go on to the server. */
  takes(method: string): boolean;
  /** Throws if a rule matches none of these entries, though it nearly matches one. */
  assertRules(entriesOf: EntriesOf): void;
  /**
   * Replaces the policy from the next request, and announces that. If it is wrong, in itself or for the entries given,
   * this rejects and the old one stays.
   */
  setPolicy(policy: Policy, more?: Replacement): Promise<void>;
}

/**
 * Makes the one place that decides. `defineServer`, `guard` and the gateway are mounts on it.
 *
 * @example
 * ```js
 * const filter = createFilter({ id: 'shop', policy: { tools: { deny: ['debug_*'] } } });
 * const catalog = listedCatalog((method, cursor) => ask({ method, params: { cursor } }));
 * const result = await filter.visit({ principal, catalog, next: ask }).handle(request);
 * ```
 */
export function createFilter(options: FilterOptions): Filter {
  const { id, owner = `Server "${id}"`, store, limits, switchFor, pageSize, present, bindsState = false } = options;
  const log = neverThrowing(options.log ?? logToStderr);
  const audit = createAuditor(id, options.audit, log);

  function compile(given: Policy, rules: readonly Rule[] = []): { policy: CompiledPolicy; review: Review } {
    const policy = compilePolicy(given, owner);
    return { policy, review: createReview([...policy.rules, ...rules], owner, log, options.log ?? logToStderr) };
  }
  let current = compile(options.policy, options.rules);

  const switchOf = async (given: string): Promise<string> => (await switchFor?.(given)) ?? given;
  const state = openState({
    id,
    store,
    limits,
    log,
    async deployed() {
      const { tier, disabled } = current.policy;
      return {
        tier,
        disabled: new Set(switchFor && disabled.length > 0 ? await Promise.all(disabled.map(switchOf)) : disabled),
      };
    },
    async toolNamed(given) {
      await options.assertSwitch?.(given);
      return switchOf(given);
    },
  });

  async function readCaller(
    { principal, client, catalog: given }: Visitor,
    { policy, review }: typeof current,
  ): Promise<Caller> {
    const catalog = options.siteInfo ? withSiteInfo(given) : given;
    const settings = await state.settingsFor(principal.siteId);
    return {
      policy,
      settings,
      catalog,
      context: Object.freeze({ serverId: id, principal, client }),
      scopeTier: tierOfScopes(principal.scopes, policy.scopes),
      suspects: await review.suspects(catalog, settings.off),
      byPatterns: options.grants === true || !policy.visibility.resource.custom,
      consult: createConsult(policy.timeoutMs, log),
      log,
      handles: (kind) => state.handles(principal, kind),
    };
  }
  const settled = { pageSize, present, bindsState, limits: state.limits };

  return {
    get policy() {
      return current.policy;
    },
    state,
    log,
    audit,
    visit(visitor) {
      const { id: principalId, siteId } = visitor.principal;
      const inForce = current;
      return createVisit(
        settled,
        visitor,
        () => readCaller(visitor, inForce),
        (event) => audit({ principalId, siteId, ...event }),
      );
    },
    takes(method) {
      const from = NOTIFICATIONS.get(method)?.from;
      return from ? from !== 'server' : current.policy.passesMethod(method);
    },
    assertRules: (entriesOf) => current.review.assert(entriesOf),
    async setPolicy(policy, { rules, entriesOf, onSet } = {}) {
      const next = compile(policy, rules);
      if (entriesOf) next.review.assert(entriesOf);
      current = next;
      onSet?.();
      await state.controls.policyChanged();
    },
  };
}
