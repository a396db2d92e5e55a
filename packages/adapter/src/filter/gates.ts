import type { Awaitable } from '../deadline.js';
import type { Caller } from '../policy/policy.js';
import { reaches } from '../policy/tiers.js';
import type { Item } from '../policy/visibility.js';
import { notExposed, Refusal } from '../protocol/errors.js';

/** A reason to withhold a tool, as the counts name it. */
export type GateName = 'policy' | 'capability' | 'disabled' | 'tier';

export interface Gate {
  name: GateName;
  /** Only `true` passes. */
  passes(item: Item, caller: Caller): Awaitable<boolean | undefined>;
  /** Names the one fix that applies. */
  refusal(item: Item, caller: Caller): Refusal;
  /** Ends the sentence "1 tool …" or "N tools …". */
  sentence: { one: string; many: string; fix: string };
}

export const POLICY_GATE: Gate = {
  name: 'policy',
  passes: (item, caller) => caller.consult(item.name, () => caller.policy.visible[item.kind](item, caller.context)),
  refusal: (item) => notExposed(item.name),
  sentence: { one: 'is not offered here', many: 'are not offered here', fix: "the server's operator decides that" },
};

/** In order. Lists, refusals, counts and instructions all follow from this list. */
export const GATES: readonly Gate[] = [
  POLICY_GATE,
  {
    name: 'capability',
    passes: ({ capability }, { context }) =>
      capability === undefined || context.principal.capabilities?.includes(capability),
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
 * The one decision: the first gate that stops an item, or nothing if the caller may have it.
 * It stays synchronous while the policy does, since a list asks for every item.
 */
export function decide(item: Item, caller: Caller, gates: readonly Gate[] = GATES): Awaitable<Gate | undefined> {
  for (let index = 0; index < gates.length; index++) {
    const gate = gates[index] as Gate;
    const answer = gate.passes(item, caller);
    if (answer === true) continue;
    if (!(answer instanceof Promise)) return gate;
    return answer.then((passed) => (passed === true ? decide(item, caller, gates.slice(index + 1)) : gate));
  }
  return undefined;
}

/** Decides many items at once, so that a policy which hangs costs one timeout and not one for each. */
export async function decideAll<T>(
  entries: readonly T[],
  decideOne: (entry: T) => Awaitable<Gate | undefined>,
): Promise<(Gate | undefined)[]> {
  const verdicts = entries.map((entry) => decideOne(entry));
  return verdicts.some((verdict) => verdict instanceof Promise)
    ? Promise.all(verdicts)
    : (verdicts as (Gate | undefined)[]);
}

/** The entries that no gate stops, in order. */
export async function visibleTo<T extends { item: Item }>(entries: readonly T[], caller: Caller): Promise<T[]> {
  const verdicts = await decideAll(entries, ({ item }) => decide(item, caller));
  return entries.filter((_, index) => verdicts[index] === undefined);
}
