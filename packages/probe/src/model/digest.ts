import { createHash } from 'node:crypto';
import { isObject } from './json.js';
import type { Exchange } from './result.js';

const MEMBERS_KEPT = 50;
const CHARACTERS_KEPT = 4000;
const LARGE = 64 * 1024;

/** Roughly the length of a value as JSON. */
export function sizeOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' ? value.length + 2 : 4;
  return Object.entries(value).reduce((size, [key, member]) => size + key.length + sizeOf(member), 2);
}

/** A value with its long strings, arrays and objects cut short. A hash stands for the rest of a string. */
export function abridged(value: unknown): unknown {
  if (typeof value === 'string' && value.length > CHARACTERS_KEPT) {
    // Cut between words, since half a credential would escape redaction. Copy, since a slice keeps the whole alive.
    const end = Math.max(...[' ', '"'].map((mark) => value.lastIndexOf(mark, CHARACTERS_KEPT)), 0);
    const hash = createHash('sha256').update(value).digest('hex').slice(0, 12);
    return Buffer.from(`${value.slice(0, end)} … (${value.length} characters, sha256:${hash})`).toString();
  }
  if (typeof value !== 'object' || value === null) return value;
  const all = Object.entries(value);
  const kept = all.slice(0, MEMBERS_KEPT).map(([key, member]): [string, unknown] => [key, abridged(member)]);
  if (all.length > kept.length) kept.push(['…', `… and ${all.length - kept.length} more`]);
  return isObject(value) ? Object.fromEntries(kept) : kept.map(([, member]) => member);
}

/** An exchange that is small enough to keep for the whole run. */
export function digest<T extends Exchange>(exchange: T): T {
  const { response, notifications } = exchange;
  if (sizeOf([response, notifications]) <= LARGE) return exchange;
  return { ...exchange, response: abridged(response), notifications: abridged(notifications) };
}
