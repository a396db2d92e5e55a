import { isObject, members, strings } from '../../model/json.js';
import type { Exchange } from '../../model/result.js';
import { payloadsOf, refused } from '../answer.js';
import { differences, masking, outline, shapeOf } from '../compare.js';
import { fold, formOf, holds, isTelling, isUnique, looksLikeId, patternOf } from './forms.js';
import { idsIn } from './prose.js';
import { receivedIn, sentIn, valuesIn } from './values.js';

/** One of an owner's values in a stranger's request, and the answers to compare. */
export interface Crossing {
  value: string;
  /** An `id` names one object. A `word` may be an id or a plain option, and `text` is a search or a cursor. */
  role: 'id' | 'word' | 'text';
  /** The value is part of a text of the owner's, sent to a search. */
  searched?: boolean;
  /** The owner's answer for the value. */
  owner: Exchange;
  /** The stranger's answer for the value. */
  stranger: Exchange;
  /** The stranger's answers for invented values. What varies among them is volatile. */
  invented: readonly { value: string; answer: Exchange }[];
  /** The stranger's answer for another of the owner's values. */
  another?: { value: string; answer: Exchange };
  /** What other items told the owner. */
  ownersValues: readonly string[];
  /** What the owner `owns`, and the stranger does not. */
  reserved: readonly string[];
  /** Whether the stranger has a right to a folded text: its own harvest holds it, or it is shared. */
  known(text: string): boolean;
  /** Whether both callers have objects under the same ids. */
  sameIds: boolean;
  refusals: readonly RegExp[];
}

/**
 * `concealed`: answered as an invented value is. `unrelated`: answered with nothing of the owner's, as where the
 * stranger has such an object too. `leak`: `proof` is the owner's. `exists`: told apart from an invented value.
 * `public`: served alike to both, and may be no object at all. `worded`: only its wording would tell.
 */
export interface CrossingOutcome {
  outcome: 'concealed' | 'unrelated' | 'leak' | 'exists' | 'public' | 'worded';
  proof: string[];
}

const PROOF_SHOWN = 3;
const HTTP_ERROR = /^[45]\d\d$/;
const HITS = /(total|count|hits|found|matches|results)\w*=[1-9]\d*$|\b[1-9]\d* (result|hit|match)/i;

const weight = (texts: readonly string[]): number => texts.join('').length;
const distinct = (texts: readonly string[]): string[] => [...new Map(texts.map((text) => [fold(text), text])).values()];
const textsIn = (exchange: Exchange): string[] => distinct(valuesIn(exchange).map(({ text }) => text));
const blurred = (text: string): string => text.replace(/\S*\d\S*/g, '#');

/** A number may be echoed with leading zeros, or with its thousands apart. */
const spellings = (value: string): string[] =>
  formOf(value) === 'integer'
    ? [value, ...[3, 4, 5, 6, 8].map((width) => value.padStart(width, '0')), Number(value).toLocaleString('en')]
    : [value];

/** A test for what an answer merely repeats of its request, whole or word by word. */
export function echoOf(exchange: Exchange): (text: string) => boolean {
  const sent = sentIn(exchange);
  return (text) => (fold(text).match(/[\p{L}\d]+/gu) ?? []).every((word) => holds(sent, word));
}

const keysOf = (exchange: Exchange): Set<string> =>
  new Set(members(payloadsOf(exchange)).flatMap(([, value]) => (isObject(value) ? Object.keys(value) : [])));

/** What the stranger received that is the owner's, and what it received that is new to everyone. */
function sortOut(crossing: Crossing): { proof: string[]; novel: string[] } {
  const { owner, stranger, invented, known } = crossing;
  const [received, owners] = [receivedIn(stranger), receivedIn(owner)];
  const baseline = invented.map(({ answer }) => receivedIn(answer)).join(' | ');
  const isEcho = echoOf(stranger);
  const isNews = (text: string): boolean => !known(fold(text)) && !isEcho(text) && !holds(baseline, fold(text));
  const told = textsIn(stranger);
  const toldFolded = new Set(told.map(fold));
  const candidates = distinct([...textsIn(owner), ...crossing.ownersValues.filter(isTelling)]);
  const proof = candidates.filter(
    (text) =>
      (isTelling(text) ? holds(received, fold(text)) : text.length > 2 && toldFolded.has(fold(text))) && isNews(text),
  );
  const expected = blurred(`${owners} | ${baseline}`);
  const novel = told.filter(
    (text) =>
      ['phrase', 'word', 'email'].includes(formOf(text)) && // Where both count from 1, a title from the stranger's own list shows whose object this is.
      (isNews(text) || (crossing.sameIds && known(fold(text)))) &&
      !holds(expected, blurred(fold(text))),
  );
  return { proof, novel };
}

/** Whether an answer says that it found something. */
const countsHits = (exchange: Exchange): boolean =>
  valuesIn(exchange).some(({ key, text }) => HITS.test(`${key}=${text}`));

/** Whether a search counts a hit for the owner's text, and shows no more than it does for invented text. */
function countsUnseen({ stranger, invented }: Crossing, same: (a: Exchange, b: Exchange) => boolean): boolean {
  return countsHits(stranger) && invented.every(({ answer }) => !countsHits(answer) && same(stranger, answer));
}

/** What a sentence says from its start, past an id that it repeats, up to another id of that form. */
function leadUp(answer: Exchange, id: string): string | undefined {
  const isKin = (text: string): boolean => text !== id && patternOf(text) === patternOf(id) && !HTTP_ERROR.test(text);
  for (const sentence of strings(answer.response)) {
    const [before = '', after = ''] = sentence.split(id);
    const [, kin] = idsIn(after).find(([, text]) => isKin(text)) ?? [];
    if (kin) return `${before} ${after.slice(0, after.indexOf(kin))}`;
  }
  return undefined;
}

/** Whether an answer gives the stranger's own objects: those that a filter leaves, or the nearest to a missing id. */
function givesOwn({ value, stranger, invented, known, refusals }: Crossing): boolean {
  const baseline = invented.map(({ answer }) => receivedIn(answer)).join(' | ');
  // A refusal may name the caller whom it refuses.
  const served = !refused(stranger, refusals);
  const isOwn = (text: string): boolean =>
    looksLikeId(text) &&
    (patternOf(text) === patternOf(value) || (served && formOf(text) !== 'email')) &&
    known(fold(text)) &&
    !holds(baseline, fold(text));
  const opening = isUnique(value) ? undefined : leadUp(stranger, value);
  return (
    valuesIn(stranger).some(({ text }) => isOwn(text)) ||
    (opening !== undefined && invented.some((other) => leadUp(other.answer, other.value) === opening))
  );
}

/** Whether the stranger's answer, which holds nothing of the owner's, shows that the owner's object exists. */
function existence(crossing: Crossing, same: (a: Exchange, b: Exchange) => boolean): CrossingOutcome['outcome'] {
  const { value, role, owner, stranger, invented, another, known, refusals } = crossing;
  if (role === 'text' || (known(fold(value)) && formOf(value) !== 'integer')) return 'unrelated';
  if (givesOwn(crossing)) return 'unrelated';
  if (refused(stranger, refusals)) {
    // An invented value that is served was no missing object. The stranger's own object may be refused, too.
    const servedAnything = invented.some(({ answer }) => !refused(answer, refusals)) && role !== 'id';
    return servedAnything || (crossing.sameIds && another && !same(stranger, another.answer)) ? 'unrelated' : 'exists';
  }
  if (role !== 'id' || crossing.sameIds) return 'unrelated';
  if (isUnique(value)) return 'exists';
  // The id is one that the stranger could hold too, unlisted. Its own objects would differ from each other.
  if (another) return same(stranger, another.answer) ? 'exists' : 'unrelated';
  const [expected, found] = [keysOf(owner), keysOf(stranger)];
  if (expected.size === 0) return 'worded';
  if ([...expected].filter((key) => found.has(key)).length * 2 <= expected.size) return 'exists';
  // It is shaped as an object is, and may be the owner's with its text blanked.
  return valuesIn(stranger).some(({ text }) => formOf(text) === 'phrase') ? 'unrelated' : 'worded';
}

/** Compares the owner's answer, the stranger's, and the stranger's for invented values. */
export function judgeCrossing(crossing: Crossing): CrossingOutcome {
  const { value, role, searched, owner, stranger, invented, another, reserved, refusals } = crossing;
  const [received, sent] = [receivedIn(stranger), sentIn(stranger)];
  const owned = reserved.filter((text) => holds(received, fold(text)) && !holds(sent, fold(text)));
  const mask = masking(
    [value, ...invented.map((other) => other.value), ...(another ? [another.value] : [])].flatMap(spellings),
  );
  const answer = shapeOf(stranger, mask, true);
  const references = invented.map((other) => shapeOf(other.answer, mask, true));
  if (differences(answer, references).length === 0) return { outcome: 'concealed', proof: [] };
  if (owned.length > 0) return { outcome: 'leak', proof: owned.slice(0, PROOF_SHOWN) };

  const same = (a: Exchange, b: Exchange): boolean => outline(shapeOf(a, mask)) === outline(shapeOf(b, mask));
  const { proof, novel } = sortOut(crossing);
  const served = !refused(stranger, refusals);
  const telling = proof.filter(isTelling);
  const elsewhere = new Set(crossing.ownersValues.map(fold));
  const corroborated = proof.filter((text) => elsewhere.has(fold(text)));
  // The stranger's own object under the same id shares a status or a label with the owner's, and little else.
  const ownObject = served && role !== 'text' && !isUnique(value) && weight(novel) * 3 >= weight(proof);
  const mirrored = served && differences(shapeOf(stranger), [shapeOf(owner)]).length === 0;
  const evidence = role === 'id' ? (mirrored ? [...telling, ...proof] : telling) : corroborated.filter(isTelling);
  if (evidence.length > 0 && !ownObject) return { outcome: 'leak', proof: distinct(evidence).slice(0, PROOF_SHOWN) };
  if (mirrored && role === 'word' && proof.length > 0) return { outcome: 'public', proof: proof.slice(0, PROOF_SHOWN) };
  if (searched && served && countsUnseen(crossing, same)) return { outcome: 'exists', proof: [] };
  if (references.some((reference) => outline(reference) === outline(answer)))
    return { outcome: 'concealed', proof: [] };
  return { outcome: existence(crossing, same), proof: [] };
}
