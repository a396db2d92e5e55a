import type { Item } from '../policy/item.js';
import { reaches } from '../policy/tiers.js';
import { notExposed, Refusal } from '../protocol/errors.js';
import type { Caller } from './caller.js';
import { keyOf } from './mistakes.js';

/** A reason to withhold a tool, as the counts name it. */
export type GateName = 'policy' | 'capability' | 'disabled' | 'tier';

export interface Gate {
  name: GateName;
  /** `shown` is what the policy's patterns or function said of the item. */
  passes(item: Item, caller: Caller, shown: boolean): boolean;
  /** Names the one fix that applies. */
  refusal(item: Item, caller: Caller): Refusal;
  /** Ends the sentence "1 tool …" or "N tools …". */
  sentence: { one: string; many: string; fix: string };
}

export const POLICY_GATE: Gate = {
  name: 'policy',
  passes: (item, { suspects }, shown) => shown && !suspects?.has(keyOf(item)),
  refusal: (item) => notExposed(item.name),
  sentence: { one: 'is not offered here', many: 'are not offered here', fix: "the server's operator decides that" },
};

/** In order. Lists, refusals, counts and instructions all follow from this list. */
export const GATES: readonly Gate[] = [
  POLICY_GATE,
  {
    name: 'capability',
    passes: ({ capability }, { context }) =>
      capability === undefined || context.principal.capabilities?.includes(capability) === true,
    refusal: ({ name, capability }) =>
      new Refusal(
        'capability_denied',
        `"${name}" needs the "${capability}" capability, which this account lacks. Connect with an account that has it.`,
      ),
    sentence: {
      one: 'needs a capability that this account lacks',
      many: 'need a capability that this account lacks',
      fix: 'connect with another account',
    },
  },
  {
    name: 'disabled',
    passes: ({ kind, name }, { settings }) => kind !== 'tool' || settings.isEnabled(name),
    refusal: ({ name }) => new Refusal('tool_disabled', `"${name}" is switched off. Ask the owner to switch it on.`),
    sentence: { one: 'is switched off', many: 'are switched off', fix: 'the owner holds the switches' },
  },
  {
    name: 'tier',
    passes: ({ tier }, { settings, scopeTier }) => reaches(settings.tier, tier) && reaches(scopeTier, tier),
    refusal: ({ name, tier }, { settings, policy }) =>
      reaches(settings.tier, tier)
        ? new Refusal(
            'insufficient_scope',
            `"${name}" needs the "${policy.scopes[tier]}" scope, which this credential lacks. Authorize again with it.`,
          )
        : new Refusal(
            'tier_denied',
            `"${name}" needs the ${tier} tier, and this site is at ${settings.tier}. Ask the owner to raise it.`,
          ),
    sentence: {
      one: 'needs a higher tier',
      many: 'need a higher tier',
      fix: "the owner sets the site's tier, and this credential's scope caps it",
    },
  },
];

/**
 * The one decision: for each item, the first gate that stops it, or nothing if the caller may have it. The items are
 * of one surface, and a policy function is asked about them together.
 */
export async function decide(items: readonly Item[], caller: Caller): Promise<(Gate | undefined)[]> {
  if (!items[0]) return [];
  const { shows } = caller.policy.visibility[items[0].kind];
  const shown = await caller.consult(items, () => shows(items, caller.context));
  return items.map((item, index) => GATES.find((gate) => !gate.passes(item, caller, shown[index] === true)));
}

/** The entries that no gate stops, in order. */
export async function visibleAmong<T extends { item: Item; shut?: boolean }>(
  entries: readonly T[],
  caller: Caller,
): Promise<T[]> {
  const gates = await decide(
    entries.map(({ item }) => item),
    caller,
  );
  return entries.filter(({ shut }, index) => gates[index] === undefined && !shut);
}

/** The scope that would let the caller have an item, if a short scope is all that stops it. */
export function scopeNeeded(gate: Gate, { tier }: Item, { settings, policy }: Caller): string | undefined {
  return gate.name === 'tier' && reaches(settings.tier, tier) ? policy.scopes[tier] : undefined;
}
