import { assertTame, parseExactly } from '@mcp-exposure/adapter/filter';
import { LRUCache } from 'lru-cache';
import { unreadable } from './failures.js';
import { withoutTrace } from './traces.js';
import type { Json, Message } from './transport.js';
import { rewordError, rewordLog, rewordResult, tellsOfFailure } from './wording.js';

export const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Looks for each secret as JSON writes it, with PHP's escaped slashes and without. */
export function redact(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => {
    const written = JSON.stringify(secret).slice(1, -1);
    const plain = rest.replaceAll(written, '[redacted]');
    return written.includes('/') ? plain.replaceAll(written.replaceAll('/', '\\/'), '[redacted]') : plain;
  }, text);
}

/** The id of a request for a list, as `createExchanges` makes it. */
const LIST_ID = /"id"\s*:\s*"(list-[\w-]+)"/;
const WORD = /^[a-z]{1,12}$/;
/** A list seldom changes, and most callers get the same. Equal text gives the very same object, so nobody may change it. */
const lists = new LRUCache<string, Json>({ maxSize: 32_000_000, max: 500, sizeCalculation: (_, text) => text.length });

/** The one way in for whatever an upstream sends. Throws unless it is a message within the limits. */
export function readMessage(received: string, secrets: readonly string[]): Message {
  const id = LIST_ID.exec(received.slice(0, 200))?.[1] ?? LIST_ID.exec(received.slice(-200))?.[1];
  if (id === undefined) return parse(redact(received, secrets));
  // With the password `postgres`, a tool named `postgres_query` must keep its name.
  const text = redact(
    received,
    secrets.filter((secret) => !WORD.test(secret)),
  );
  const key = text.replace(id, '');
  const known = lists.get(key);
  if (known) return { id, result: known };
  const message = parse(text);
  if (message.id === id && message.result) lists.set(key, message.result);
  return message;
}

function parse(text: string): Message {
  let value: unknown;
  try {
    value = parseExactly(text);
  } catch {
    throw unreadable('it is not JSON');
  }
  try {
    assertTame(value);
  } catch {
    throw unreadable('it is nested too deeply, or has a key that is not allowed');
  }
  const { id, method, params, result, error } = Object(value) as Message;
  if (method === 'notifications/message' && isObject(params))
    return { id, method, params: rewordLog(params, withoutTrace) };
  if (typeof method === 'string') return { id, method, params: isObject(params) ? params : undefined };
  // PHP writes an empty object as a list.
  if (Array.isArray(result) && result.length === 0 && error == null) return { id, result: {} };
  if (isObject(result) && error == null)
    return { id, result: tellsOfFailure(result) ? rewordResult(result, withoutTrace) : result };
  if (result == null && Number.isInteger(error?.code) && typeof error?.message === 'string') {
    return { id, error: rewordError(error, withoutTrace) };
  }
  throw unreadable('it is not a JSON-RPC message');
}
