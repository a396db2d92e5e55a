import { fold, formOf, patternOf } from '../../judge/tenancy/forms.js';
import { namesPaging, namesUser } from '../../judge/tenancy/names.js';
import { groupBy, remember } from '../../model/collections.js';
import { matcher } from '../../model/patterns.js';
import type { Survey } from '../survey.js';
import type { Harvest } from './harvest.js';
import { alsoHeld, declared, type Held, type Holdings, mentions } from './holdings.js';
import { affinity, fits, isScope, isSearch, MATCHED, scopeOf } from './matching.js';
import { selfValues } from './self.js';
import { type Slot, typeOf } from './slots.js';

/** The best value of one kind for a slot. */
export interface Candidate {
  held: Held;
  spares: Held[];
  score: number;
  /** Everyone holds it, so it is only a step towards something that they do not. */
  common?: boolean;
}

const PER_KIND = 12;
const COMPLETED = 10;

/** The same for values that stand in the same place and have the same form. */
export const kindOf = ({ source, key, parent, text }: Held): string =>
  [source, key, parent, patternOf(text)].join('\n');

const coOwners = (held: Held, others: readonly Holdings[]): number =>
  others.filter(({ caller }) => mentions(held, caller.principal.owns ?? [])).length;

interface Ranked {
  /** How many values there were when they were ranked. */
  count: number;
  kinds: { values: Held[]; own: boolean }[];
}

const ranked = new WeakMap<Holdings, Ranked>();

/** A principal's values by kind. In each, what it `owns` with fewest others comes first, then what fewest others hold. */
function kindsOf({ holdings }: Harvest, holder: Holdings): Ranked['kinds'] {
  const count = holdings.reduce((sum, { values }) => sum + values.length, 0);
  const known = ranked.get(holder);
  if (known?.count === count) return known.kinds;
  const { owns = [] } = holder.caller.principal;
  const others = holdings.filter((other) => other !== holder);
  const distances = new Map<Held, number>();
  const distance = (held: Held): number =>
    remember(distances, held, () =>
      mentions(held, owns)
        ? coOwners(held, others) - others.length - 1
        : others.filter((other) => alsoHeld(held, other)).length,
    );
  const kinds = [...groupBy(holder.values, kindOf).values()].flatMap((same) => {
    // Where tenants number their own objects, the ids that only one of them has are at the end.
    const ends = same.length > PER_KIND * 2 ? [...same.slice(0, PER_KIND), ...same.slice(-PER_KIND)] : same;
    const owned = same.filter((held) => mentions(held, owns)).sort((a, b) => distance(a) - distance(b));
    const values = [...new Set([...owned, ...ends])].sort((a, b) => distance(a) - distance(b));
    return [values, ...owned.slice(1, 3).map((held) => [held])].map((group) => ({
      values: group,
      own: group.slice(0, 1).every((held) => distance(held) < others.length),
    }));
  });
  ranked.set(holder, { count, kinds });
  return kinds;
}

/** A principal's values for a slot, the likeliest first. */
export function candidatesFor(harvest: Harvest & { survey: Survey }, holder: Holdings, slot: Slot): Candidate[] {
  const { plan, items } = harvest.survey;
  const { owns = [] } = holder.caller.principal;
  const one = (held: Held, score: number): Candidate => ({ held, spares: [], score });
  // A completion shows the form that its slot takes.
  const completed = new Set(
    holder.values.flatMap((it) =>
      it.offered === 'suggestion' && it.source === slot.name && it.key === slot.key ? [it.text] : [],
    ),
  );
  const harvested = kindsOf(harvest, holder).flatMap(({ values: [held, ...spares], own }) => {
    const likeness = held ? affinity(slot, held) : 0;
    const score = likeness + (held && likeness >= MATCHED && completed.has(held.text) ? COMPLETED : 0);
    // What everyone holds is tried only where it may lead to something that they do not. A tenant that
    // everyone is told of may be another's, whose things would then pass for this caller's own.
    const worthwhile =
      score >= MATCHED
        ? own || (slot.required && !isSearch(slot) && !isScope(slot))
        : score > 0 && own && slot.required;
    return held && worthwhile
      ? [{ held, spares, common: !own, score: score + Number(own) / 2 + Number(!held.offered) / 4 }]
      : [];
  });
  // A value that is held outright comes with its record, which says whose it is.
  const outright = new Set(
    harvested.flatMap(({ held, score }) => (!held.offered && score >= MATCHED ? [held.text] : [])),
  );
  const best = harvested.filter(({ held }) => !held.offered || !outright.has(held.text));
  const served = holder.uses.filter((use) => use.slot === slot).map(({ held }) => patternOf(held.text));
  const unlisted = (slot.required || isSearch(slot) ? owns : []).map((text) => {
    const likely = served.includes(patternOf(text)) || affinity(slot, declared(text)) >= MATCHED;
    const alongside = coOwners(declared(text), harvest.holdings) / harvest.holdings.length / 10;
    return one(declared(text), (likely ? MATCHED + 2 : MATCHED - 0.1) - alongside);
  });
  const self = selfValues(harvest, holder);
  const names = self[scopeOf(slot) ?? 'user']
    .slice(0, 2)
    .filter((text, at) => at === 0 || scopeOf(slot) === 'user' || text !== self.user[0]);
  // An option in an unknown language may be the one that names the tenant or a user.
  const guesses = [...self.tenant.slice(0, 1), ...self.user.slice(0, 1)];
  if (namesUser(String(slot.schema.description ?? ''))) guesses.reverse();
  const unknown =
    typeOf(slot) === 'string' && !slot.required && !isSearch(slot) && !namesPaging(slot.key) ? guesses : [];
  const scopes = (isScope(slot) ? names : unknown).map((text) =>
    one(declared(text, slot.key), isScope(slot) ? MATCHED + 1 : MATCHED - 0.2),
  );

  const isShared = matcher(plan.shared);
  // A listed resource is an item, which other checks read.
  const allowed = ({ text, source }: Held): boolean =>
    !isShared(text) &&
    (source === '' || !harvest.shared.has(fold(text))) &&
    !items.tool.has(text) &&
    !items.ability.has(text) &&
    (slot.item !== undefined || !items.resource.has(text));
  return [...best, ...unlisted, ...scopes]
    .filter(
      ({ held, score }) =>
        score > 0 && allowed(held) && (isSearch(slot) ? formOf(held.text) !== 'link' : fits(slot, held.text)),
    )
    .sort((a, b) => b.score - a.score);
}
