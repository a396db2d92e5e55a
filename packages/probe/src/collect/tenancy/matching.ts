import { formOf, isTelling, looksLikeId, patternOf } from '../../judge/tenancy/forms.js';
import {
  namesId,
  namesPaging,
  namesSearch,
  namesTenant,
  namesUser,
  nounsIn,
  shareNoun,
  wordsIn,
} from '../../judge/tenancy/names.js';
import { satisfies } from '../../make/validate.js';
import { type Held, leads } from './holdings.js';
import { optionsOf, type Slot, slotsOf, typeOf } from './slots.js';

/** From this affinity on, the names of a slot and a value go together. */
export const MATCHED = 4;

const FORMATS: Record<string, string> = {
  uuid: 'uuid',
  email: 'email',
  uri: 'uri',
  url: 'uri',
  'uri-reference': 'uri',
};

const BY_WHOM = /^(assignee|creator|requester|reporter|(created|assigned|owned|requested|submitted) (by|to))\b/;
const NAMED = '(?:id|uuid|slug|name|handle|address)';
const DESCRIBED = new RegExp(`^(?:the |an? )?(?:(\\w+)(?:'s)? ${NAMED}\\b|${NAMED} of (?:the |an? )?(\\w+))`, 'i');

/** Whose things a slot asks for, if it says whose and not which. An option may say so only in its description. */
export function scopeOf({ key, schema, required }: Slot): 'tenant' | 'user' | undefined {
  const described = required ? [] : (DESCRIBED.exec(String(schema.description ?? ''))?.slice(1) ?? []);
  for (const name of [key, described.join(' ')]) {
    if (namesTenant(name)) return 'tenant';
    if (namesUser(name) || BY_WHOM.test(wordsIn(name).join(' '))) return 'user';
  }
  return undefined;
}

export const isScope = (slot: Slot): boolean => scopeOf(slot) !== undefined;

/** Whether a slot takes text to search for. */
export const isSearch = (slot: Slot): boolean =>
  typeOf(slot) === 'string' &&
  optionsOf(slot).length === 0 &&
  !namesId(slot.key) &&
  !isScope(slot) &&
  (namesSearch(slot.key) ||
    (slot.required &&
      (wordsIn(slot.name).includes('search') || /^search/i.test(String(slot.item?.definition?.description)))));

/** Whether a slot's schema takes a value. A link on the web goes nowhere: fetching it may act. */
export function fits(slot: Slot, text: string): boolean {
  const [form, type, { format }] = [formOf(text), typeOf(slot), slot.schema];
  if (form === 'link' || optionsOf(slot).length > 0) return false;
  const bounded = Object.keys(slot.schema).some((keyword) => /^(pattern|min|max|exclusive)/.test(keyword));
  const allows = (value: unknown): boolean =>
    !bounded || satisfies({ ...slot.schema, format: undefined }, value) !== false;
  if (type === 'integer' || type === 'number') {
    return form === 'integer' && Number.isSafeInteger(Number(text)) && allows(Number(text));
  }
  if (type !== 'string' || (typeof format === 'string' && /date|time/.test(format))) return false;
  const wanted = typeof format === 'string' && Object.hasOwn(FORMATS, format) ? FORMATS[format] : form;
  return wanted === form && allows(text);
}

/** What a slot's values are of: `invoice` for `invoice_id`, for the `id` of `get_invoice` and for `invoices/{id}`. */
export function subjectOf({ key, name, item }: Slot): string[] {
  const own = nounsIn(key);
  if (own.length > 0) return own;
  const before =
    item?.kind === 'template' ? /([^{}/:]+)[/:]*$/.exec(name.split(`${key}}`)[0]?.replace(/\{\W?$/, '') ?? '') : null;
  return nounsIn(before?.[1] ?? name);
}

/** How well a value goes with a slot, by name and shape. At 0 it is not worth a try. */
export function affinity(slot: Slot, held: Held): number {
  const { text, key } = held;
  const form = formOf(text);
  if (form === 'number') return 0;
  if (!slot.item) return form === 'uri' ? MATCHED : 0;
  const [wanted, named] = [subjectOf(slot), nounsIn(key)];
  const sameKey = wordsIn(slot.key).join() === wordsIn(key).join() && key !== '';
  if (namesPaging(slot.key) && !namesId(slot.key)) return namesPaging(key) && looksLikeId(text) ? MATCHED : 0;
  if (isSearch(slot))
    return form === 'phrase' && isTelling(text)
      ? MATCHED +
          Number(/title|name|subject/i.test(key) && held.source !== 'resources/list') +
          Number(held.source === slot.name)
      : 0;

  if (
    held.record.some(
      (it) => (it.text === text || (text.length > 16 && it.text.includes(text))) && /cursor/i.test(it.key),
    )
  )
    return 0;

  // A comment's id came with its ticket, and is no `ticket_id` where there is a `comment_id` too.
  const takes = ({ key }: Slot): boolean => shareNoun(nounsIn(key), named);
  if (!takes(slot) && slot.required && slotsOf(slot.item).some((it) => it.required && takes(it))) return 0;

  const around = nounsIn(`${held.parent} ${held.source}`);
  // The 3 of "Found 3 tickets" starts its line, and names nothing.
  const counts = form === 'integer' && held.record.every((other) => other.text.includes(text)) && named.length > 0;
  const identifies = namesId(key) || (leads(held) && !counts);
  const scope = scopeOf(slot);
  const akin =
    shareNoun(wanted, named) ||
    // What a tool for a workspace gives is in one, and only its id names one.
    (shareNoun(wanted, around) && (named.length === 0 || (identifies && !scope))) ||
    (scope !== undefined && { tenant: namesTenant, user: namesUser }[scope](named.length > 0 ? key : held.parent));
  const prefix = /^code (.+)/.exec(patternOf(text))?.[1];
  const shown =
    (prefix !== undefined && JSON.stringify(slot.schema).includes(prefix)) ||
    (/path/i.test(slot.key) && /^\/\S+\/\S/.test(text));
  // A parameter's name may be just another language's "id", and then the tool's name says of what.
  const beyond = nounsIn(slot.name).filter((noun) => !shareNoun([noun], wanted));
  const score =
    (akin ? 3 : 0) +
    (sameKey ? (named.length > 0 ? 2 : 1) : 0) +
    (sameKey && akin && !namesId(key) ? 3 : 0) +
    (identifies ? 1 : 0) +
    // The 7 of `#7` is harvested too, and is likelier.
    (/^#\d+$/.test(text) ? -2 : 0) +
    (akin ? (shareNoun(beyond, named) ? 5 : Number(shareNoun(nounsIn(slot.name), [...named, ...around]))) : 0) +
    (looksLikeId(text) && (form !== 'uri' || /ur[il]/i.test(slot.key)) ? 1 : 0) +
    (shown ? 3 : 0) +
    (akin && form !== 'phrase' && (form !== 'integer' || namesId(slot.key)) ? 1 : 0);
  // A guess with a count or a year would find whatever happens to have that number.
  if (form === 'integer' && !identifies && !akin) return 0;
  const related = akin || shareNoun(nounsIn(slot.name), around);
  if (form === 'uri' && !related && !/ur[il]|link|resource|ref|path/i.test(slot.key)) return 0;
  // A slot in an unknown language may be a search.
  return Math.max(score, Number(form === 'phrase' && isTelling(text)));
}
