import { formOf, patternOf } from '../../judge/tenancy/forms.js';
import { decoysFor } from '../../make/decoy.js';
import type { JsonObject } from '../../model/json.js';
import { fits } from './matching.js';
import { type Slot, typeOf } from './slots.js';

const LONG_NUMBER = 7;

/**
 * Values shaped like a real one that name nothing. The first two serve most servers. The rest are for one that checks
 * an id's length, alphabet or check digit before it looks, and would call those two malformed.
 */
export function invent(slot: Slot, text: string, seed: number, taken: (text: string) => boolean): string[] {
  if (typeOf(slot) === 'boolean') return ['false'];
  function decoys(like: string): string[] {
    // An address keeps its domain, and a file its type.
    const [, name = like, ending = ''] = /^(.+?)(@.*|\.[a-z]{1,5})$/i.exec(like) ?? [];
    // A number keeps the letters before it.
    const [prefix = ''] = /^\p{L}{1,4}(?=\d{3,}$)/u.exec(name) ?? [];
    const whole = (decoy: string): string => prefix + decoy + ending;
    return decoysFor(name.slice(prefix.length), 2, { seed, taken: (decoy) => taken(whole(decoy)) }).map(whole);
  }
  const alike = decoys(/[\p{L}\d]/u.test(text) ? text : 'unknown');
  // Short numbers are dense, so another of the same length may well be someone's.
  const roomy = text.replace(/(?<![\da-z])\d{1,3}$|(?<=^\p{L}+)\d{1,3}$/iu, (number) =>
    number.padEnd(LONG_NUMBER, '0'),
  );
  if (roomy !== text && fits(slot, roomy)) return [...decoys(roomy), ...(/\D.*\d\d$|\d{3}$/.test(text) ? alike : [])];

  const [first = ''] = alike;
  const checked = /\d{4}$/.test(text) ? [...'0123456789'].map((digit) => first.slice(0, -1) + digit) : [];
  const reversed = text.replace(/(?=[a-z\d]*\d[a-z])[a-z\d]{4,}$/i, (tail) => [...tail].reverse().join(''));
  return [...new Set([...alike, ...checked, ...(reversed === text || taken(reversed) ? [] : [reversed])])];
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
