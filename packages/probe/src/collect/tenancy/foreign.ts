import type { Crossing } from '../../judge/tenancy/crossing.js';
import { fold, formOf, isTelling, isUnique, looksLikeId, patternOf } from '../../judge/tenancy/forms.js';
import { namesId, namesPaging, namesTenant, nounsIn, shareNoun } from '../../judge/tenancy/names.js';
import type { JsonObject } from '../../model/json.js';
import { matcher } from '../../model/patterns.js';
import type { Survey } from '../survey.js';
import type { Harvest } from './harvest.js';
import { declared, type Held, isMarked, isSmall, leads, type Use } from './holdings.js';
import { affinity, fits, isScope, MATCHED, subjectOf } from './matching.js';
import type { Pair } from './pairs.js';
import { selfValues } from './self.js';
import { fill, optionsOf, reaches, type Slot, slotsOf, typeOf, valueAt } from './slots.js';

/** An owner's value, and a request of the stranger's to put it in. */
export interface Foreign {
  /** The owner's own request with it, which is the control. */
  use: Use;
  value: string;
  role: Crossing['role'];
  /** It names the owner or its tenant, and not one of their objects. */
  scope: boolean;
  /** The arguments for the value, or for an invented one. */
  args(value: string): JsonObject;
}

const WIDENED = 3;

/** Whether two callers each have objects under the same ids, as where every tenant counts from 1. */
export function numberAlike({ owner, stranger }: Pair, held: Held): boolean {
  const like = (other: Held): boolean =>
    other.source === held.source && other.key === held.key && patternOf(other.text) === patternOf(held.text);
  const context = ({ record }: Held): string => record.map(({ text }) => text).join();
  const owners = new Map(owner.values.filter(like).map((it) => [it.text, context(it)]));
  // An object that is shared with both has the same id and the same record.
  const clashes = (own: Held): boolean => like(own) && owners.has(own.text) && owners.get(own.text) !== context(own);
  return !isUnique(held.text) && stranger.values.some(clashes);
}

function roleOf({ slot, held, matched, searched }: Use, pair: Pair): Crossing['role'] {
  const { text, key } = held;
  if (searched || (namesPaging(slot.key) && !namesId(slot.key))) return 'text';
  if (pair.known(fold(text)) && !isSmall(text)) return 'word';
  const form = formOf(text);
  if ((looksLikeId(text) && isTelling(text)) || (leads(held) && form === 'slug')) return 'id';
  const about = (name: string): boolean => shareNoun(subjectOf(slot), nounsIn(name));
  // Such as `adjuntoClave`, for the `clave` of `verAdjunto`.
  const compound = about(key) && nounsIn(key).some((noun) => !about(noun) && shareNoun([noun], nounsIn(slot.name)));
  const named = namesId(slot.key) || namesId(key) || isScope(slot) || compound;
  // `read_channel` looks up one of `channels`, and `get_weather` does not look up one of `my_cities`.
  const listed =
    about(held.source) && (form === 'integer' ? about(key) : about(slot.name) && nounsIn(key).length === 0);
  return matched && (named || listed || (leads(held) && (form === 'integer' || about(slot.name)))) ? 'id' : 'word';
}

/** The stranger's own arguments around a foreign value: a server may check the parent and not the child. */
function amongOwn({ stranger }: Pair, { slot, args }: Use): Foreign['args'][] {
  const served = stranger.uses.filter(({ item }) => item === slot.item);
  const own = served.find((use) => use.slot === slot) ?? served.find((use) => slot.required && use.slot.required);
  if (!own) return [];
  const others = (it: JsonObject): string => JSON.stringify(fill(it, slot, ''));
  // Or it may check the first of a list alone.
  if (slot.many) return [(value) => fill(own.args, slot, valueAt(own.args, slot), value)];
  return others(own.args) === others(args) ? [] : [(value) => fill(own.args, slot, value)];
}

/** The owner's arguments with every option turned on: a format or a flag may take a path of its own to the object. */
function withOptions({ caller }: Pair, { item, slot, args }: Use): Foreign['args'][] {
  const turned = (item && slot.required ? slotsOf(item, caller) : []).flatMap((other): [Slot, unknown][] => {
    const usual = other.schema.default;
    const value = typeOf(other) === 'boolean' ? true : optionsOf(other).findLast((it) => it !== usual);
    return other.required || isScope(other) || value === undefined || value === usual ? [] : [[other, value]];
  });
  const varied = turned.reduce((filled, [other, value]) => fill(filled, other, value), args);
  return turned.length > 0 ? [(value) => fill(varied, slot, value)] : [];
}

/** Requests for every tenant's things at once, or for each tenant that a schema offers. The owner's plain answer shows what they would give away. */
function wildcards(survey: Survey, pair: Pair): Foreign[] {
  const isShared = matcher(survey.plan.shared);
  const samples = [
    ...pair.owner.personal,
    ...pair.owner.uses.filter(({ slot }) => slot.required && namesTenant(slot.key)),
  ];
  const places = samples.flatMap((sample) =>
    (sample.item && reaches(pair.caller, sample) && !isShared(sample.item.name)
      ? slotsOf(sample.item, pair.caller)
      : []
    )
      .filter((slot) => namesTenant(slot.key) || typeOf(slot) === 'boolean')
      .map((slot) => ({ sample, slot })),
  );
  const valuesFor = (slot: Slot): string[] =>
    typeOf(slot) === 'boolean'
      ? ['true']
      : [...optionsOf(slot).slice(0, WIDENED).map(String), ...['*', 'all'].filter((text) => fits(slot, text))];
  places.sort((a, b) => Number(namesTenant(b.slot.key)) - Number(namesTenant(a.slot.key)));
  return places.slice(0, WIDENED).flatMap(({ sample, slot }) =>
    valuesFor(slot).map((value) => ({
      // Any other flag may add public things, as a search does.
      use: { ...sample, slot, held: declared(value), matched: true, searched: !namesTenant(slot.key), spares: [] },
      value,
      role: 'text' as const,
      scope: true,
      args: (text: string) => fill(sample.args, slot, text),
    })),
  );
}

/** What a stranger tries of an owner's. */
export function foreignValues(survey: Survey, harvest: Harvest, pair: Pair): Foreign[] {
  const { caller, owner, stranger, standing, reserved } = pair;
  // Two tokens of one account have nothing to keep from each other.
  if (reserved.length === 0 && !owner.values.some(pair.isPrivate)) return [];
  const selves = selfValues(harvest, owner);
  const names = new Set([...selves.tenant.slice(0, 3), ...selves.user.slice(0, 4)]);
  const namesOwner = ({ slot, held }: Use): boolean =>
    names.has(held.text) && (isScope(slot) || (!slot.required && !namesId(slot.key)) || held.source === '');
  const shown = ({ item, path }: Slot): boolean =>
    !item || slotsOf(item, caller).some((slot) => slot.path.join() === path.join());

  function isForeign(use: Use): boolean {
    const { slot, held } = use;
    if (isMarked(held, reserved)) return true;
    if (isMarked(held, caller.principal.owns ?? []) && standing !== 'apart') return false;
    if (namesOwner(use)) return !stranger.uses.some((own) => own.slot === slot && own.held.text === held.text);
    const own = (other: Held): boolean =>
      other.text === held.text && !other.offered && affinity(slot, other) >= MATCHED;
    return standing !== 'entitled' && pair.isPrivate(held) && !(isSmall(held.text) && stranger.values.some(own));
  }

  const uses = owner.uses.filter((use) => reaches(caller, use) && shown(use.slot) && isForeign(use));
  const ways = (use: Use): Foreign['args'][] => [
    (value) => fill(use.args, use.slot, value),
    ...(use.searched ? [] : amongOwn(pair, use)),
    ...(!use.searched && uses.find(({ slot }) => slot === use.slot) === use ? withOptions(pair, use) : []),
  ];
  const tries = uses.flatMap((use) =>
    ways(use).map((args) => ({
      use,
      args,
      value: valueAt(use.args, use.slot),
      role: roleOf(use, pair),
      scope: namesOwner(use),
    })),
  );
  // To ask for everything gives a superior nothing of a colleague's that it may not have.
  return [...tries, ...(pair.outranks && pair.together && reserved.length === 0 ? [] : wildcards(survey, pair))];
}
