import { dig, elements, embedded, isObject, members, strings } from '../model/json.js';
import type { Observation } from '../model/observation.js';

/** The code that refuses an unexposed ability. Clients match on it, so it never changes. */
export const FROZEN_CODE = 'ability_not_public_mcp';

/** The codes with which WordPress, Saddle and our adapter say that a gate refused. */
const GATE_CODE = /(tier_denied|capability_denied|tool_disabled|not_public_mcp)$/;

/** A tool's structured result, or the JSON in its text. */
export function payloadsOf({ response }: Observation): unknown[] {
  const texts = elements(dig(response, 'result', 'content')).map((block) => embedded(dig(block, 'text')));
  return [dig(response, 'result', 'structuredContent'), ...texts].filter((payload) => payload !== undefined);
}

/** Whether the server answered with a result that is not marked as an error. */
export function succeeded(answer: Observation): boolean {
  const { status = 200, response, failure, enveloped } = answer;
  if (failure || status >= 300) return false;
  if (dig(response, 'method') === 'notifications/subscriptions/acknowledged') return true;
  const result = dig(response, 'result');
  if (!isObject(result) || result.isError === true) return false;
  return !enveloped || !payloadsOf(answer).some((payload) => dig(payload, 'success') === false);
}

/** Whether the server answered with a result that holds anything. */
export function delivers(answer: Observation): boolean {
  const result = dig(answer.response, 'result');
  const lists = [dig(result, 'completion', 'values'), dig(result, 'contents'), dig(result, 'messages')];
  return succeeded(answer) && !lists.some((list) => list !== undefined && elements(list).length === 0);
}

/** All the text in an answer and its notifications. */
export const textOf = ({ response, notifications }: Observation): string =>
  strings([isObject(response) ? { ...response, jsonrpc: null, id: null } : response, notifications]).join('\n');

/** Whether the config's `refusals` describe an answer. A pattern may be for the text as sent, or for a string in its JSON. */
export function described(answer: Observation, refusals: readonly RegExp[]): boolean {
  if (refusals.length === 0) return false;
  const blocks = elements(dig(answer.response, 'result', 'content')).map((block) => String(dig(block, 'text')));
  const texts = [...blocks, ...textOf(answer).split('\n')];
  return refusals.some((pattern) => texts.some((text) => pattern.test(text)));
}

/** Whether the server said no: with an error, or with a result that the config's `refusals` describe. */
export const refused = (answer: Observation, refusals: readonly RegExp[]): boolean =>
  !answer.failure && (!succeeded(answer) || described(answer, refusals));

/** The start of what an answer says, cut between words so that no half of a credential escapes redaction. */
export function opening({ response }: Observation): string {
  const result = dig(response, 'result');
  const [block] = ['content', 'contents', 'messages'].flatMap((key) => elements(dig(result, key)));
  const said = [dig(response, 'error', 'message'), dig(block, 'text'), dig(block, 'content', 'text')];
  const [text = ''] = [...said, ...strings(result ?? response)].filter((value) => typeof value === 'string');
  const line = text.slice(0, 1000).replace(/\s+/g, ' ').trim();
  return line.length > 160 ? `${line.slice(0, 160).replace(/[^\s",]*$/, '')}…` : line;
}

/** What came back for a request, in a few words. */
export function complaint(answer: Observation): string {
  const { status = 200, response, headers, failure } = answer;
  if (failure) return failure;
  if (/html/i.test(headers?.['content-type'] ?? '')) return `HTTP ${status} with a web page`;
  if (status < 300 && !isObject(response)) return 'the answer is not JSON-RPC';
  const said = opening(answer);
  return [status >= 300 && `HTTP ${status}`, said && `"${said}"`].filter(Boolean).join(' ') || 'an empty answer';
}

/** The string codes in an answer, wherever the server carries them. */
export const codesOf = ({ response }: Observation): string[] =>
  members(response).flatMap(([key, value]) => (/code$/i.test(key) && typeof value === 'string' ? [value] : []));

/** Whether the server does not implement the method. */
export const unimplemented = ({ response }: Observation): boolean => dig(response, 'error', 'code') === -32601;

/** Whether the answer is an OAuth scope challenge. */
export const isChallenge = (answer: Observation): boolean =>
  answer.status === 403 && /insufficient_scope/.test(`${answer.headers?.['www-authenticate']} ${textOf(answer)}`);

/** Whether an HTTP status or a well-known code asks the caller to log in. */
export const needsLogin = (answer: Observation): boolean =>
  answer.status === 401 || (!succeeded(answer) && textOf(answer).includes('authentication_required'));

/** Whether an HTTP status or a well-known code says that a gate refused. */
export const isGated = (answer: Observation): boolean =>
  answer.status === 401 ||
  answer.status === 403 ||
  codesOf(answer).some((code) => GATE_CODE.test(code)) ||
  textOf(answer).includes(FROZEN_CODE);
