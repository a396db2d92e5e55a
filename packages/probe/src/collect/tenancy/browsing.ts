import { refused } from '../../judge/answer.js';
import { echoOf } from '../../judge/tenancy/crossing.js';
import { fold, formOf, holds, isTelling } from '../../judge/tenancy/forms.js';
import { namesPaging, nounsIn, shareNoun } from '../../judge/tenancy/names.js';
import { receivedIn } from '../../judge/tenancy/values.js';
import type { Survey } from '../survey.js';
import type { Foreign } from './foreign.js';
import type { Held, Use } from './holdings.js';
import { affinity, fits, isSearch, MATCHED, subjectOf } from './matching.js';
import type { Pair } from './pairs.js';
import { fill, plainArguments, reaches, requestFor, type Slot, slotsOf, typeOf } from './slots.js';
import { needsValue, readable } from './sources.js';

type Way = [Slot, unknown];

const SEARCHES = 4;
const PAGE_SIZE = 100;

/** A list of such objects that every caller is given alike, where the owner's own records only refer to one. */
function catalogueOf({ owner, stranger }: Pair, { use: { slot, held } }: Foreign): string | undefined {
  const about = (source: string): boolean => shareNoun(subjectOf(slot), nounsIn(source));
  if (!slot.item || held.source === '' || about(held.source)) return undefined;
  const personal = new Set(owner.personal.map(({ item }) => item?.name));
  const common = stranger.values.filter(({ via, offered, source }) => !via && !offered && !personal.has(source));
  return common.find((it) => about(it.source) && owner.seen.has(fold(it.text)) && affinity(slot, it) >= MATCHED)
    ?.source;
}

/** The rest of the stranger's own list, where the owner's first page held the value. */
function laterPages(survey: Survey, { caller, stranger }: Pair, { source }: Held): Way[] {
  const item = readable(survey).find((it) => it.name === source && reaches(caller, { item: it }));
  const cursor = stranger.values.find(
    (it) => it.source === source && namesPaging(it.key) && formOf(it.text) !== 'integer',
  );
  return (item ? slotsOf(item, caller) : [])
    .filter(({ key }) => namesPaging(key))
    .flatMap((slot): Way[] => {
      if (typeOf(slot) === 'string') return cursor && fits(slot, cursor.text) ? [[slot, cursor.text]] : [];
      return [[slot, /^page$|number/i.test(slot.key) ? 2 : (slot.schema.maximum ?? PAGE_SIZE)]];
    });
}

/** The stranger's searches, and whatever else takes text and is not known to look up ids. */
function searchesFor(survey: Survey, { caller, owner }: Pair, use: Use): Slot[] {
  const looksUp = ({ name }: Slot): boolean =>
    owner.uses.some((it) => it.slot.name === name && !it.searched && isTelling(it.held.text));
  return readable(survey)
    .filter((item) => item.kind !== 'prompt' && item !== use.item && reaches(caller, { item }))
    .flatMap((item) => slotsOf(item, caller))
    .filter((slot) => isSearch(slot) || (needsValue(slot) && typeOf(slot) === 'string' && !looksUp(slot)))
    .sort((a, b) => Number(isSearch(b)) - Number(isSearch(a)))
    .slice(0, SEARCHES);
}

/** A tool with which the stranger finds an owner's object by itself, so that the object may be public. */
export async function browserOf(
  survey: Survey,
  pair: Pair,
  foreign: Foreign,
  proof: readonly string[],
): Promise<string | undefined> {
  const { caller, stranger } = pair;
  const { use, value, scope } = foreign;
  if (scope) return undefined;
  const marks = [value, ...proof].filter(isTelling);
  const offered = stranger.values.find((it) => it.offered === 'search' && marks.includes(it.text));
  const known = offered?.source ?? catalogueOf(pair, foreign);
  if (known) return known;

  const title = [...use.held.record.map(({ text }) => text), ...proof].find((text) => formOf(text) === 'phrase');
  const ways = [
    ...laterPages(survey, pair, use.held),
    ...searchesFor(survey, pair, use).map((slot): Way => [slot, title ?? value]),
  ];
  for (const [slot, given] of ways) {
    const args = fill(plainArguments(survey, slot.item, caller), slot, given);
    const reply = await caller.connection.send(requestFor(survey, slot.item, args));
    const [received, isEcho] = [receivedIn(reply), echoOf(reply)];
    const finds = marks.some((text) => holds(received, fold(text)) && !isEcho(text));
    if (finds && !refused(reply, survey.plan.refusals)) return slot.name;
  }
  return undefined;
}
