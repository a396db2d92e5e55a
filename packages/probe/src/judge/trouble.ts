import { digest, sizeOf } from '../model/digest.js';
import { dig, isObject, type JsonObject, members, strings } from '../model/json.js';
import type { Observation } from '../model/observation.js';
import { succeeded } from './answer.js';
import { masking, outline, shapeOf } from './compare.js';

const MISSING: readonly unknown[] = [-32602, -32002];
const LONGEST_NOTICE = 1000;

/** An answer without its numbers and without what it echoes of the request's `params`. Equal wordings say the same. */
export function wordingOf(answer: Observation, params?: unknown): string {
  const whole = [params, dig(params, 'arguments')].flatMap((it) => (isObject(it) ? JSON.stringify(it) : []));
  const echoes = [...whole, ...strings(params)].filter((text) => text.length > 2 || text === '*');
  return outline(shapeOf(digest(answer), masking(echoes)));
}

/**
 * Whether an answer quotes an id among its request's arguments, and so is about that request. A notice of trouble
 * quotes at most the name of what was called, or else the whole request.
 */
export function quotesArgument({ response }: Observation, params?: JsonObject): boolean {
  const said = JSON.stringify(response) ?? '';
  const quoted = (text: unknown): boolean => typeof text === 'string' && said.includes(text);
  const ids = members([params?.arguments, params?.taskId])
    .flatMap(([, it]) => (typeof it === 'object' ? [] : String(it)))
    .filter((text) => text.length > 4 && /[\d_-]|^probe$/.test(text));
  return ids.some(quoted) && !quoted(params?.name);
}

/** Whether an answer is the protocol's own error for a missing item, and names the one that was asked for. */
export function saysMissing({ response }: Observation, params?: JsonObject): boolean {
  const [subject] = strings([params?.name, params?.uri, dig(params, 'ref', 'name'), dig(params, 'ref', 'uri')]);
  const error = dig(response, 'error');
  return (
    MISSING.includes(dig(error, 'code')) && subject !== undefined && String(dig(error, 'message')).includes(subject)
  );
}

/** Whether an answer is short enough to be a notice. */
export const isShort = ({ response }: Observation): boolean => sizeOf(response) <= LONGEST_NOTICE;

/** A sentinel's answer now, and the one that it is known to get. */
export interface SentinelReading {
  now: Observation;
  usual: Observation;
  params?: unknown;
}

/**
 * Whether a sentinel shows that the server is in trouble, so that an answer with this wording says nothing about
 * its item. No rate limit or expiry is known by its words: what gives it away is that the sentinel gets it too.
 */
export function showsTrouble({ now, usual, params }: SentinelReading, wording?: string): boolean {
  if (now.failure) return !usual.failure;
  const said = wordingOf(now, params);
  if (said === wordingOf(usual, params)) return false;
  return said === wording || (succeeded(usual) && !succeeded(now));
}

/** Whether an answer is of a kind that a proxy or a lapsed login gives, so that it takes more to believe it. */
export const isDubious = ({ status = 200, response }: Observation): boolean =>
  status === 401 || status >= 500 || (status < 300 && typeof response === 'string');
