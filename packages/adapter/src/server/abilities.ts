import { type Counts, tally } from '../filter/counts.js';
import { decide, type Gate, POLICY_GATE, scopeNeeded } from '../filter/gates.js';
import { reasonOf } from '../filter/request.js';
import { notExposed, Refusal } from '../protocol/errors.js';
import { type ExposurePath, exposedAmong, exposureContext } from './exposure.js';
import { directoryOf } from './registry/categories.js';
import type { AbilityEntry } from './registry/entries.js';
import type { Turn } from './turn.js';

/** The decision for the ability tools: the exposure filters, and every gate that a direct tool passes. */
async function decideAbilities(turn: Turn, entries: AbilityEntry[], path: ExposurePath): Promise<(Gate | undefined)[]> {
  const { runtime, offer, caller, incoming } = turn;
  const request = { server: runtime.server, revision: caller.settings.revision };
  const abilities = entries.map(({ ability }) => ability);
  const [exposed, gates] = await Promise.all([
    exposedAmong(offer.filters, abilities, exposureContext(incoming.principal, path, request), caller.consult),
    decide(
      entries.map(({ item }) => item),
      caller,
    ),
  ]);
  return gates.map((gate, index) => (exposed[index] ? gate : POLICY_GATE));
}

export async function discover(turn: Turn): Promise<object> {
  const entries = [...turn.offer.abilities.values()];
  const gates = await decideAbilities(turn, entries, 'discover');
  return directoryOf(
    entries.flatMap(({ ability }, index) => (gates[index] ? [] : [ability])),
    turn.offer,
  );
}

/** What the discover tool shows and withholds. An ability that is neither public nor exposed was never on offer there. */
export async function countAbilities(turn: Turn): Promise<Counts> {
  const entries = turn.runtime.options.abilityTools === false ? [] : [...turn.offer.abilities.values()];
  const gates = await decideAbilities(turn, entries, 'discover');
  return tally(
    gates.filter((gate, index) => gate !== POLICY_GATE || entries[index]?.ability.public),
    turn.caller,
  );
}

/** The named ability, if it is exposed on this path. Only the audit log learns which gate stopped it. */
export async function reach(turn: Turn, name: string, path: ExposurePath): Promise<AbilityEntry> {
  const { offer, caller, decision, incoming } = turn;
  Object.assign(decision, { kind: 'ability', name });
  const entry = offer.abilities.get(name);
  // A missing name stands in for the first ability, so that it costs what a hidden one does.
  const asked = entry ?? offer.abilities.values().next().value;
  const [gate] = await decideAbilities(turn, asked ? [asked] : [], path);
  if (entry && !gate) return entry;

  const explained = entry && gate && !caller.policy.conceals;
  // If a function is down for any ability, hidden and missing ones fail alike.
  if (!explained) await decideAbilities(turn, [...offer.abilities.values()], path);
  Object.assign(decision, reasonOf({ withheld: entry && { item: entry.item, gate } }, caller));
  if (!explained) throw new Refusal('ability_not_found', `Ability '${name}' not found`);
  const scope = scopeNeeded(gate, entry.item, caller);
  if (scope) incoming.challenge?.(scope);
  throw notExposed(name);
}

/** In WordPress's shape. */
export function describe({ ability, schemas }: AbilityEntry): object {
  const { name, label, description, category, annotations } = ability;
  const { readOnlyHint = null, destructiveHint = null, idempotentHint = null } = annotations;
  return {
    name,
    label,
    description,
    ...schemas,
    meta: {
      annotations: { readonly: readOnlyHint, destructive: destructiveHint, idempotent: idempotentHint },
      mcp: { public: ability.public },
      category,
    },
  };
}
