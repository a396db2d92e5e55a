import type { Awaitable } from '../deadline.js';
import { decide, decideAll, GATES, type Gate, POLICY_GATE } from '../filter/gates.js';
import { notExposed, Refusal } from '../protocol/errors.js';
import { type ExposurePath, exposureContext, isExposed } from './exposure.js';
import { directoryOf } from './registry/categories.js';
import type { AbilityEntry } from './registry/entries.js';
import type { Turn } from './turn.js';

const OTHER_GATES = GATES.filter((gate) => gate !== POLICY_GATE);

/** The decision for the ability tools: the exposure filters, then the gates that every tool passes. */
function decider(turn: Turn, path: ExposurePath): (entry: AbilityEntry) => Awaitable<Gate | undefined> {
  const { runtime, offer, caller, exchange } = turn;
  const context = exposureContext(exchange.principal, path, {
    server: runtime.server,
    revision: caller.settings.revision,
  });
  return ({ ability, item, definition }) => {
    const exposure: Gate = { ...POLICY_GATE, passes: () => isExposed(offer.filters, ability, context, caller.consult) };
    // The execute tool must not be a way round the rule that hides a direct tool.
    return decide(item, caller, [exposure, ...(definition.direct === true ? GATES : OTHER_GATES)]);
  };
}

export async function discover(turn: Turn): Promise<object> {
  const entries = [...turn.offer.abilities.values()];
  const verdicts = await decideAll(entries, decider(turn, 'discover'));
  const exposed = entries.filter((_, index) => verdicts[index] === undefined);
  return directoryOf(
    exposed.map(({ ability }) => ability),
    turn.offer,
  );
}

/** The named ability, if it is exposed on this path. The refusal never tells which gate stopped it. */
export async function reach(turn: Turn, name: string, path: ExposurePath): Promise<AbilityEntry> {
  const entry = turn.offer.abilities.get(name);
  if (entry && (await decider(turn, path)(entry)) === undefined) return entry;
  if (entry && !turn.runtime.policy.conceals) throw notExposed(name);
  throw new Refusal('ability_not_found', `Ability '${name}' not found`);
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
