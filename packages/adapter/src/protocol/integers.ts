import { randomUUID } from 'node:crypto';

// Other languages send ids of 64 bits, and a message that is written afresh must still name the same row.

const LONG = /[:,[]\s*-?\d{16}/;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

/** For each object or array that holds such an integer, its digits by key. Absent until there has been one. */
let digits: WeakMap<object, Map<string, string>> | undefined;

/** `JSON.parse`, which remembers the digits of each integer that a number cannot hold. */
export function parseExactly(text: string): unknown {
  // First, since the search for tokens takes linear time only in text that is JSON.
  const plain: unknown = JSON.parse(text);
  if (!LONG.test(text)) return plain;
  const marked = text.replace(TOKEN, (token) =>
    /^-?[1-9]\d{15,300}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARK}${token}"` : token,
  );
  if (marked.length === text.length) return plain;
  return JSON.parse(marked, function (this: object, key, value: unknown) {
    if (typeof value !== 'string' || !value.startsWith(MARK)) return value;
    digits ??= new WeakMap();
    digits.set(this, (digits.get(this) ?? new Map()).set(key, value.slice(MARK.length)));
    return Number(value.slice(MARK.length));
  });
}

/** `JSON.stringify`, with those digits put back wherever the value is still in its place. */
export function stringifyExactly(message: object): string {
  const plain = JSON.stringify(message);
  if (!digits || !/\d{16}|e\+/.test(plain)) return plain;
  const marked = JSON.stringify(message, function (this: object, key, value: unknown) {
    const exact = typeof value === 'number' ? digits?.get(this)?.get(key) : undefined;
    return exact !== undefined && Number(exact) === value ? MARK + exact : value;
  });
  return marked.replace(MARKED, '$1');
}
