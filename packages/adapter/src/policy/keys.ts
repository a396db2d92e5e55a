import { isThenable } from '../deadline.js';

/** A misspelt rule would otherwise be ignored, and show what it was meant to hide. */
export function assertKeys(value: object, known: readonly string[], owner: string): void {
  assertObject(value, owner, `an object with some of: ${known.join(', ')}`);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new Error(`${owner} has the unknown key "${unknown}". Use: ${known.join(', ')}.`);
}

/** A promise or a `Map` has no keys of its own, so it would read as no rules at all. */
export function assertObject(value: unknown, owner: string, expected = 'a plain object'): void {
  if (isThenable(value)) throw new TypeError(`${owner} is a promise. Await it.`);
  if (typeof value !== 'object' || value === null || Symbol.iterator in value) {
    throw new TypeError(`${owner} must be ${expected}.`);
  }
}

/** The text `"false"`, as the environment gives it, would switch a thing on. */
export function assertFlags(value: object, keys: readonly string[], owner: string): void {
  const odd = keys.find((key) => !['boolean', 'undefined'].includes(typeof Reflect.get(value, key)));
  if (odd) throw new TypeError(`${owner}: "${odd}" must be true or false.`);
}
