import { assertTame, parseExactly } from '@mcp-exposure/adapter/filter';
import { LRUCache } from 'lru-cache';
import { unreadable } from './failures.js';
import type { Json, Message } from './transport.js';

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
/** A list seldom changes, and most callers get the same. Equal text gives the very same object, so nobody may change it. */
const lists = new LRUCache<string, Json>({ maxSize: 32_000_000, max: 500, sizeCalculation: (_, text) => text.length });

/** The one way in for whatever an upstream sends. Throws unless it is a message within the limits. */
export function readMessage(received: string, secrets: readonly string[]): Message {
  const text = redact(received, secrets);
  const id = LIST_ID.exec(text.slice(0, 200))?.[1] ?? LIST_ID.exec(text.slice(-200))?.[1];
  if (id === undefined) return parse(text);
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
  if (typeof method === 'string') return { id, method, params: isObject(params) ? params : undefined };
  if (isObject(result) && error == null) return { id, result };
  if (result == null && Number.isInteger(error?.code) && typeof error?.message === 'string') {
    const data = TRACE.test((JSON.stringify(error.data) ?? '').slice(0, SEARCHED)) ? undefined : error.data;
    return {
      id,
      error: {
        code: error.code,
        message: error.message.slice(0, SEARCHED).split(TRACE, 1)[0] || 'Internal error',
        data,
      },
    };
  }
  throw unreadable('it is not a JSON-RPC message');
}

/** An error may repeat whatever a caller sent, and the search is not cheap. */
const SEARCHED = 50_000;
/** Where a stack trace starts, in Python, PHP, Go, Rust, Ruby, and the languages that write "at": as text or as JSON. */
const TRACE =
  /Traceback \(most recent|File \\?".{1,300}", line \d|Stack trace:|#0 \S{1,300}\(\d+\)|goroutine \d+ \[|stack backtrace:|\S{1,300}\.rb:\d+:in |(?:\n|\\n|")(?: |\t|\\t){0,8}at [^\n]{1,300}?(?::\d+[:)]|:line \d)|"(?:stack|stack_?[tT]race|trace|traceback)":/;
