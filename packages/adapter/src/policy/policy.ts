import type { Kind } from '../protocol/methods.js';
import { POLICY_TIMEOUT_MS } from './consult.js';
import { assertKeys } from './keys.js';
import { assertStrings } from './patterns.js';
import { assertTier, DEFAULT_SCOPES, TIERS, type Tier } from './tiers.js';
import { type CompiledVisibility, compileVisibility, type Visibility } from './visibility.js';
import { fillGaps } from './wildcard.js';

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
  /** Resources, templates and skills. */
  resources?: Visibility;
  /** The types of event of the events extension. */
  events?: Visibility;
  /** Methods of your own, with `*` as a wildcard. They pass unfiltered. Any other that MCP lacks is refused. */
  methods?: readonly string[];
  /**
   * What the refusal of a withheld tool or ability says. `explain`, the default, gives a code and the fix. `conceal`
   * answers as if it did not exist, and leaves it out of the counts. Prompts and resources are always concealed.
   */
  disclosure?: 'explain' | 'conceal';
  /** How long a policy function may take before it counts as down. Default 2,000. */
  timeoutMs?: number;
}

/** A name or a pattern that the policy holds, and that ought to match something. */
export interface Rule {
  pattern: string;
  /** Names it in messages, such as `Server "ops": "disabled"`. */
  where: string;
  kinds: readonly Kind[];
  /** An `allow` that misses hides too much, and opens nothing. A `switch` takes no wildcards. */
  effect: 'allow' | 'restrict' | 'switch';
}

export interface CompiledPolicy {
  tier: Tier;
  disabled: readonly string[];
  scopes: Record<Tier, string>;
  visibility: Record<Kind, CompiledVisibility>;
  passesMethod(method: string): boolean;
  conceals: boolean;
  timeoutMs: number;
  rules: readonly Rule[];
}

const SURFACES = {
  tools: ['tool'],
  prompts: ['prompt'],
  resources: ['resource', 'template'],
  events: ['event'],
} as const;

const KEYS = ['tier', 'disabled', 'scopes', ...Object.keys(SURFACES), 'methods', 'disclosure', 'timeoutMs'];

/** Checks a policy and compiles its patterns. `owner` names it in errors, such as `Server "ops"`. */
export function compilePolicy(policy: Policy, owner: string): CompiledPolicy {
  assertKeys(policy, KEYS, `${owner}: the policy`);
  const {
    tier = 'read',
    disabled = [],
    scopes = DEFAULT_SCOPES,
    methods = [],
    disclosure = 'explain',
    timeoutMs = POLICY_TIMEOUT_MS,
  } = policy;
  if (disclosure !== 'explain' && disclosure !== 'conceal') {
    throw new Error(`${owner} has the unknown disclosure ${JSON.stringify(disclosure)}. Use explain or conceal.`);
  }
  assertStrings(disabled, `${owner}: "disabled"`);
  assertStrings(methods, `${owner}: "methods"`);
  assertKeys(scopes, TIERS, `${owner}: "scopes"`);

  const visibility = {} as CompiledPolicy['visibility'];
  const rules = disabled.map(
    (pattern): Rule => ({ pattern, where: `${owner}: "disabled"`, kinds: ['tool'], effect: 'switch' }),
  );
  for (const [surface, kinds] of Object.entries(SURFACES)) {
    const given = policy[surface as keyof typeof SURFACES];
    const compiled = compileVisibility(given, `${owner}: the ${surface} policy`);
    for (const kind of kinds) visibility[kind] = compiled;
    for (const key of ['deny', 'allow'] as const) {
      const [where, effect] = [`${owner}: "${surface}.${key}"`, key === 'deny' ? 'restrict' : key] as const;
      rules.push(...(given?.[key] ?? []).map((pattern) => ({ pattern, where, kinds, effect })));
    }
  }
  return {
    tier: assertTier(tier, owner),
    disabled,
    scopes,
    visibility,
    passesMethod: (method) => methods.some((pattern) => fillGaps(pattern.split('*'), method)),
    conceals: disclosure === 'conceal',
    timeoutMs,
    rules,
  };
}
