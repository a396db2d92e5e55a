import type { Log } from '../log.js';
import type { Settings } from '../state/settings.js';
import { type Consult, createConsult, POLICY_TIMEOUT_MS } from './consult.js';
import { assertTier, DEFAULT_SCOPES, TIERS, type Tier, tierOfScopes } from './tiers.js';
import {
  assertKeys,
  compileVisibility,
  type Item,
  type Visibility,
  type VisibilityContext,
  type VisibilityFunction,
} from './visibility.js';

/** Who may see and call what on one server. */
export interface Policy {
  /** The site's tier until the owner changes it. Default `read`. */
  tier?: Tier;
  /** Tools that are switched off until the owner switches them on. */
  disabled?: readonly string[];
  /** The scope that grants each tier. Default `mcp:read`, `mcp:write` and `mcp:admin`. */
  scopes?: Record<Tier, string>;
  tools?: Visibility;
  prompts?: Visibility;
  /** Resources and templates. */
  resources?: Visibility;
  /**
   * What the refusal of a withheld tool or ability says. `explain`, the default, gives a code and the fix. `conceal`
   * answers as if it did not exist, and leaves it out of the counts. Prompts and resources are always concealed.
   */
  disclosure?: 'explain' | 'conceal';
  /** How long a policy function may take before it counts as a denial. Default 2,000. */
  timeoutMs?: number;
}

export interface CompiledPolicy {
  initial: { tier: Tier; disabled: ReadonlySet<string> };
  scopes: Record<Tier, string>;
  visible: Record<Item['kind'], VisibilityFunction>;
  conceals: boolean;
  timeoutMs: number;
}

const KEYS = ['tier', 'disabled', 'scopes', 'tools', 'prompts', 'resources', 'disclosure', 'timeoutMs'];

/** Checks a policy and compiles its patterns. `owner` names it in errors, such as `Server "ops"`. */
export function compilePolicy(policy: Policy, owner: string): CompiledPolicy {
  assertKeys(policy, KEYS, `${owner}: the policy`);
  const {
    tier = 'read',
    disabled = [],
    scopes = DEFAULT_SCOPES,
    disclosure = 'explain',
    timeoutMs = POLICY_TIMEOUT_MS,
  } = policy;
  if (disclosure !== 'explain' && disclosure !== 'conceal') {
    throw new Error(`${owner} has the unknown disclosure ${JSON.stringify(disclosure)}. Use explain or conceal.`);
  }
  if (!Array.isArray(disabled)) throw new Error(`${owner}: "disabled" must be an array of tool names.`);
  assertKeys(scopes, TIERS, `${owner}: "scopes"`);
  const resources = compileVisibility(policy.resources, `${owner}: the resources policy`);
  return {
    initial: { tier: assertTier(tier, owner), disabled: new Set(disabled) },
    scopes,
    visible: {
      tool: compileVisibility(policy.tools, `${owner}: the tools policy`),
      prompt: compileVisibility(policy.prompts, `${owner}: the prompts policy`),
      resource: resources,
      template: resources,
    },
    conceals: disclosure === 'conceal',
    timeoutMs,
  };
}

/** All that the gates read. It is made for one request and never outlives it. */
export interface Caller {
  readonly policy: CompiledPolicy;
  readonly settings: Settings;
  readonly context: VisibilityContext;
  /** The highest tier that the credential's scope allows. */
  readonly scopeTier: Tier | undefined;
  readonly consult: Consult;
}

export function createCaller(policy: CompiledPolicy, settings: Settings, context: VisibilityContext, log: Log): Caller {
  return {
    policy,
    settings,
    context: Object.freeze(context),
    scopeTier: tierOfScopes(context.principal.scopes, policy.scopes),
    consult: createConsult(policy.timeoutMs, log),
  };
}
