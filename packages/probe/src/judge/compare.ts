import { isObject } from '../model/json.js';
import type { Exchange } from '../model/result.js';

/** An answer as text by path, with echoed names masked. */
export type Shape = Map<string, string>;

const MASK = '\uE000';
const SEPARATORS = /[\s"'`,;(){}[\]<>]+/;
const WORD_CHARACTER = /[\p{L}\p{N}%\\]/u;

// These follow from the body, the clock or the socket. How long an answer takes is beyond the kit.
const INCIDENTAL =
  /^(date|age|connection|keep-alive|content-length|transfer-encoding)$|timing|-time|runtime|duration|latency/;

// Lower case of the same length: the dotted capital I alone grows.
const fold = (text: string): string => text.replaceAll('İ', 'i').toLowerCase();

/** A function that masks names in the spellings that servers echo them in. Volatility covers any other. */
export function masking(names: readonly string[]): (text: string) => string {
  const spellings = names.flatMap((name) =>
    /^[\w.-]+$/.test(name)
      ? name
      : [
          name,
          name.trim(),
          name.normalize('NFC'),
          encodeURIComponent(Buffer.from(name).toString()),
          JSON.stringify(name).slice(1, -1).replaceAll('/', '\\/'),
        ],
  );
  const ordered = [...new Set(spellings.map(fold))].filter(Boolean).sort((a, b) => b.length - a.length);
  // Not a regular expression: compiling one for each name costs more than all the rest of a comparison.
  return (text) => {
    let masked = text;
    let folded = fold(text);
    for (const spelling of ordered) {
      if (!folded.includes(spelling)) continue;
      const pieces = folded.split(spelling);
      let at = -spelling.length;
      const original = ({ length }: string): string => {
        at += spelling.length + length;
        return masked.slice(at - length, at);
      };
      masked = pieces.map(original).join(MASK);
      folded = pieces.join(MASK);
    }
    return masked;
  };
}

function flatten(value: unknown, path: string, mask: (text: string) => string, into: Shape): void {
  if (typeof value === 'string') into.set(path, `"${mask(value)}`);
  else if (typeof value !== 'object' || value === null) into.set(path, String(value));
  else {
    const entries = Object.entries(value);
    if (entries.length === 0) into.set(path, JSON.stringify(value));
    for (const [key, member] of entries) flatten(member, `${path}.${mask(key)}`, mask, into);
  }
}

/** The answer's status and body, and with `whole` its headers and notifications too. */
export function shapeOf(exchange: Exchange, mask: (text: string) => string = masking([]), whole = false): Shape {
  const { status, headers = {}, response, notifications, failure } = exchange;
  const shape: Shape = new Map([['status', failure ? 'no answer' : String(status)]]);
  // The id differs by design, but whether it is echoed must not.
  flatten(isObject(response) ? { ...response, id: (response.id ?? null) !== null } : response, 'body', mask, shape);
  if (!whole) return shape;
  for (const [name, value] of Object.entries(headers)) {
    if (!INCIDENTAL.test(name)) shape.set(`headers.${name}`, mask(value));
  }
  if (notifications) flatten(notifications, 'notifications', mask, shape);
  return shape;
}

/** How many leading characters all share, cut back to the end of a word. */
function sharedStart(texts: readonly string[]): string {
  const [first = ''] = texts;
  let length = 0;
  while (length < first.length && texts.every((text) => text[length] === first[length])) length++;
  while (length > 0 && WORD_CHARACTER.test(first[length - 1] ?? '')) length--;
  return first.slice(0, length);
}

const reversed = (text: string): string => text.split('').reverse().join('');

/** Whether text keeps the start and the end that all the references share. */
function keepsEnds(text: string, references: readonly string[]): boolean {
  if (references.every((reference) => reference === references[0])) return text === references[0];
  return text.startsWith(sharedStart(references)) && reversed(text).startsWith(sharedStart(references.map(reversed)));
}

// Word by word, so that a trace id in a message does not excuse the rest of the message.
function fits(text: string, references: readonly string[]): boolean {
  if (references.every((reference) => reference === references[0])) return false;
  const split = references.map((reference) => reference.split(SEPARATORS));
  const length = split[0]?.length;
  if (split.some((words) => words.length !== length)) return keepsEnds(text, references);
  const words = text.split(SEPARATORS);
  const at = (index: number): string[] => split.map((other) => other[index] ?? '');
  return words.length === length && words.every((word, index) => keepsEnds(word, at(index)));
}

/** The paths at which an answer differs from the references. What varies among those is volatile, and is excused. */
export function differences(subject: Shape, references: readonly Shape[]): string[] {
  const paths = new Set([...subject.keys(), ...(references[0]?.keys() ?? [])]);
  return [...paths].filter((path) => {
    const value = subject.get(path);
    const known = references.map((reference) => reference.get(path));
    if (known.includes(value)) return false;
    const present = known.filter((text) => text !== undefined);
    return value === undefined || present.length === 0 || !fits(value, present);
  });
}

/** A shape as one string, with whatever holds a digit blurred, but for the status and error codes. */
export function outline(shape: Shape): string {
  const blur = (text: string): string => text.replace(/[\w.:+/=-]+/g, (word) => (/\d/.test(word) ? '#' : word));
  const lines = [...shape].map(([path, value]) => `${path}=${/(status|code)$/.test(path) ? value : blur(value)}`);
  return lines.sort().join('\n');
}

/**
 * Whether two answers say the same apart from names and numbers. It is for answers to different callers, where
 * no decoys show what is volatile. `again` is a second sample of `b`.
 */
export function alike(a: Exchange, b: Exchange, names: readonly string[] = [], again: Exchange = b): boolean {
  if (a.failure || b.failure) return false;
  const mask = masking([...names, a.principal, b.principal]);
  const [first, second] = [shapeOf(a, mask), shapeOf(b, mask)];
  // A restricted caller may be on another transport than its control.
  if (a.transport !== b.transport) first.set('status', second.get('status') ?? '');
  return outline(first) === outline(second) || differences(first, [second, shapeOf(again, mask)]).length === 0;
}
