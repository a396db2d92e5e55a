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
import { decoysFor } from '../../make/decoy.js';
import { satisfies } from '../../make/validate.js';
import type { JsonObject } from '../../model/json.js';
import { type Held, leads } from './holdings.js';
import { optionsOf, type Slot, typeOf } from './slots.js';

/** From this affinity on, the names of a slot and a value go together. */
export const MATCHED = 4;

const FORMATS: Record<string, string> = {
  uuid: 'uuid',
  email: 'email',
  uri: 'uri',
  url: 'uri',
  'uri-reference': 'uri',
};
const CHECK_DIGIT = /\d{5}\d$/;

/** Whether a slot says whose things are wanted, and not which. */
export const isScope = ({ key }: Slot): boolean => namesTenant(key) || namesUser(key);

/** Whether a slot takes text to search for. */
export const isSearch = (slot: Slot): boolean =>
  typeOf(slot) === 'string' &&
  optionsOf(slot).length === 0 &&
  !namesId(slot.key) &&
  !isScope(slot) &&
  (namesSearch(slot.key) || (slot.required && wordsIn(slot.name).includes('search')));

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
    return form === 'phrase' && isTelling(text) ? MATCHED + Number(/title|name|subject/i.test(key)) : 0;

  const around = nounsIn(`${held.parent} ${held.source}`);
  // The 3 of "Found 3 tickets" starts its line, and names nothing.
  const counts = form === 'integer' && held.record.every((other) => other.text.includes(text)) && named.length > 0;
  const identifies = namesId(key) || (leads(held) && !counts);
  const akin =
    shareNoun(wanted, named) ||
    (shareNoun(wanted, around) && (named.length === 0 || identifies)) ||
    (namesTenant(slot.key) && namesTenant(named.length > 0 ? key : held.parent)) ||
    (namesUser(slot.key) && namesUser(named.length > 0 ? key : held.parent));
  const prefix = /^code (.+)/.exec(patternOf(text))?.[1];
  const shown = prefix !== undefined && JSON.stringify(slot.schema).includes(prefix);
  const score =
    (akin ? 3 : 0) +
    (sameKey ? (named.length > 0 ? 2 : 1) : 0) +
    (identifies ? 1 : 0) +
    (akin && shareNoun(nounsIn(slot.name), [...named, ...around]) ? 1 : 0) +
    (looksLikeId(text) && (form !== 'uri' || /ur[il]/i.test(slot.key)) ? 1 : 0) +
    (shown ? 3 : 0) +
    (akin && form !== 'phrase' && (form !== 'integer' || namesId(slot.key)) ? 1 : 0);
  // A guess with a count or a year would find whatever happens to have that number.
  if (form === 'integer' && !identifies && !akin) return 0;
  // A slot in an unknown language may be a search.
  return Math.max(score, Number(form === 'phrase' && isTelling(text)));
}

/** Values shaped like a real one that name nothing. With `thorough`, one of them has a valid check digit. */
export function invent(
  slot: Slot,
  text: string,
  seed: number,
  taken: (text: string) => boolean,
  thorough = false,
): string[] {
  if (typeOf(slot) === 'boolean') return ['false', 'false'];
  // Short numbers are dense, so another of the same length may well be someone's.
  const roomy = text.replace(/(?<![\da-z])\d{1,3}$/i, (number) => number.padEnd(7, '0'));
  const plain = /[\p{L}\d]/u.test(text) ? text : 'unknown';
  const [local = '', domain] = (roomy !== text && fits(slot, roomy) ? roomy : plain).split('@');
  const decoys = decoysFor(local, 2, { seed, taken }).map((decoy) => (domain ? `${decoy}@${domain}` : decoy));
  const [first = ''] = decoys;
  const digits = thorough && CHECK_DIGIT.test(text) ? [...'0123456789'].map((digit) => first.slice(0, -1) + digit) : [];
  return [...new Set([...decoys, ...digits])];
}

/** The same for requests that differ only in which invented value of one shape they hold. */
export const questionOf = (slot: Slot, args: JsonObject, text: string): string =>
  JSON.stringify([slot.name, slot.path, patternOf(text), args]);

/** Part of a text, so that an answer which holds the whole is no echo. */
export function fragmentOf(text: string): string {
  const words = text.match(/[\p{L}\d]+/gu) ?? [];
  const longest = [...words].sort((a, b) => b.length - a.length)[0] ?? '';
  return words.length > 1 && formOf(text) === 'phrase' ? longest : [...text].slice(0, -1).join('');
}
