import { namesId, namesPaging, namesTenant, namesUser, nounsIn, shareNoun } from '../../judge/tenancy/names.js';
import { requests } from '../../make/requests.js';
import { groupBy } from '../../model/collections.js';
import type { JsonObject } from '../../model/json.js';
import { sample } from '../../model/random.js';
import { type Caller, type Item, KINDS, type Kind } from '../../survey/model.js';
import type { McpRequest } from '../../wire/message.js';
import type { Survey } from '../survey.js';
import type { Held } from './holdings.js';
import { isSearch, subjectOf } from './matching.js';
import { fill, optionsOf, plainArguments, requestFor, type Slot, slotsOf, takesValues, typeOf } from './slots.js';

/** A request that needs no harvested value, and may give some. */
export interface Source {
  item: Item;
  offered?: Held['offered'];
  /** It is sent only if the item has given no id yet. */
  fallback?: boolean;
  /** The config's arguments name an object, which may be any caller's. */
  given?: boolean;
  /** The key that a completion's values stand under. */
  key?: string;
  args(caller: Caller): JsonObject;
  request(caller: Caller): McpRequest;
}

const SAMPLE: Partial<Record<Kind, number>> = { resource: 5, prompt: 3, template: 2 };
const MANY_TOOLS = 80;
const SEARCHES = 6;
const COMPLETIONS = 6;
const OPTIONS = 3;

/** Whether a slot's plain value could name nothing, so that it needs a harvested one. */
export const needsValue = (slot: Slot): boolean =>
  slot.required &&
  optionsOf(slot).length === 0 &&
  ['string', 'integer', 'number'].includes(String(typeOf(slot))) &&
  !/date|time/.test(String(slot.schema.format)) &&
  (!namesPaging(slot.key) || namesId(slot.key));

/** The items whose answers are harvested, and which harvested values may go to. */
export const readable = (survey: Survey): Item[] =>
  KINDS.flatMap((kind) => [...survey.items[kind].values()]).filter(
    (item) => item.listers.length > 0 && takesValues(survey, item),
  );

/** How many tools are harvested, and how many slots filled. On a large server, hidden tools take most of a run's requests. */
export const breadth = ({ items, plan }: Survey): number =>
  Math.round(Math.max(plan.sample, 20) * (items.tool.size > MANY_TOOLS ? 0.6 : 1.2));

/** A seeded sample, in which whatever ranks higher comes first. */
export function preferring<T>(all: readonly T[], rank: (one: T) => number, count: number, seed: number): T[] {
  const chosen: T[] = [];
  for (const [, same] of [...groupBy(all, rank)].sort(([a], [b]) => b - a))
    chosen.push(...sample(same, count - chosen.length, seed));
  return chosen;
}

function source(survey: Survey, item: Item, set: [Slot, unknown][] = [], offered?: Held['offered']): Source {
  const args = (caller: Caller): JsonObject =>
    set.reduce((filled, [slot, value]) => fill(filled, slot, value), plainArguments(survey, item, caller));
  return { item, offered, args, request: (caller) => requestFor(survey, item, args(caller)) };
}

/** The ways to ask an item for more than it gives by default: archived things, drafts, any date. */
function widest(slots: readonly Slot[]): [Slot, unknown][] {
  return slots.flatMap((slot): [Slot, unknown][] => {
    const { format } = slot.schema;
    const all = optionsOf(slot).find((option) => /^(all|any|\*)$/i.test(String(option)));
    const day = /^(to|end|until|before)/i.test(slot.key) ? '2099-12-31' : '2000-01-01';
    if (slot.required)
      return /^date/.test(String(format)) ? [[slot, format === 'date' ? day : `${day}T00:00:00Z`]] : [];
    if (typeOf(slot) === 'boolean') return slot.schema.default === true || namesTenant(slot.key) ? [] : [[slot, true]];
    return all === undefined ? [] : [[slot, all]];
  });
}

/** What to harvest from: a sample of the items that need no argument, then searches and completions. */
export function sourcesOf(survey: Survey): { sources: Source[]; probed: number; total: number } {
  const { seed, arguments: given } = survey.plan;
  const items = readable(survey);
  // Only what every lister is shown: a parameter of one caller's schema is not for another to send here.
  const common = (item: Item): Slot[] =>
    slotsOf(item).filter((slot) =>
      item.listers.every((caller) => slotsOf(item, caller).some(({ path }) => path.join() === slot.path.join())),
    );
  const slots = new Map(items.map((item) => [item, item.kind === 'resource' ? [] : common(item)]));
  const of = (item: Item): Slot[] => slots.get(item) ?? [];
  const subjects = [...new Set([...slots.values()].flat().filter(needsValue).flatMap(subjectOf))];
  const promise = ({ name, listers }: Item): number =>
    Number(shareNoun(nounsIn(name), subjects) || namesUser(name) || namesTenant(name)) * 2 +
    Number(/list|recent|my/i.test(name)) +
    Number(new Set(listers.map(({ principal }) => principal)).size > 1) * 2;

  const plain = items.filter((item) => !of(item).some(needsValue) || Object.hasOwn(given, item.name));
  const chosen = [...groupBy(plain, ({ kind }) => kind)].flatMap(([kind, same]) =>
    preferring(same, promise, SAMPLE[kind] ?? breadth(survey), seed),
  );
  const owned = survey.plan.principals.some(({ owns = [] }) => owns.length > 0);
  const variants = chosen.flatMap((item) => {
    const choice = of(item).find((slot) => slot.required && optionsOf(slot).length > 1);
    const others = choice
      ? optionsOf(choice)
          .slice(1, OPTIONS)
          .map((option) => source(survey, item, [[choice, option]]))
      : [];
    const wide = widest(of(item));
    // A filter may take the place of the tenant's own. Only `owns` would show that.
    const filter = owned ? of(item).find((slot) => !slot.required && optionsOf(slot).length > 1) : undefined;
    const filtered = filter
      ? optionsOf(filter)
          .slice(0, OPTIONS)
          .map((option) => source(survey, item, [[filter, option]], 'search'))
      : [];
    return [...others, ...(wide.length > 0 ? [source(survey, item, wide, 'search')] : []), ...filtered];
  });
  const searches = items.flatMap((item) => {
    const [slot, ...more] = of(item).filter(needsValue);
    if (!slot || more.length > 0 || !isSearch(slot) || item.kind === 'prompt') return [];
    // One server lists everything for an empty query, and another refuses it.
    return ['', 'e'].map((query) => ({ ...source(survey, item, [[slot, query]], 'search'), fallback: query !== '' }));
  });
  const completions = items
    .filter(
      ({ kind, listers }) =>
        (kind === 'prompt' || kind === 'template') &&
        new Set(listers.flatMap((it) => (it.capabilities.completions ? [it.principal] : []))).size > 1,
    )
    .flatMap((item) => of(item).map((slot) => ({ item, slot })));
  const completion = ({ item, slot }: { item: Item; slot: Slot }): Source => ({
    item,
    offered: 'suggestion',
    key: slot.key,
    args: () => ({}),
    request: () => requests.complete(item.kind === 'prompt' ? 'prompt' : 'resource', item.name, slot.key),
  });
  const sources = [
    ...chosen.map((item) => ({ ...source(survey, item), given: of(item).some(needsValue) })),
    ...sample(variants, SEARCHES * (owned ? 2 : 1), seed),
    ...searches.slice(0, SEARCHES),
    ...preferring(completions, ({ slot }) => Number(slot.required), COMPLETIONS, seed).map(completion),
  ];
  return { sources, probed: chosen.length, total: plain.length };
}
