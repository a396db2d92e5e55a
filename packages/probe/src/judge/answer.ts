import { dig, elements, embedded, isObject, members, strings } from '../model/json.js';
import type { Exchange } from '../model/result.js';
import { isAcknowledgement, isResponse } from '../wire/channel.js';

/** The code that refuses an unexposed ability. Clients match on it, so it never changes. */
export const FROZEN_CODE = 'ability_not_public_mcp';

/** A tool's structured result, or the JSON in its text. */
export function payloadsOf({ response }: Exchange): unknown[] {
  const texts = elements(dig(response, 'result', 'content')).map((block) => embedded(dig(block, 'text')));
  return [dig(response, 'result', 'structuredContent'), ...texts].filter((payload) => payload !== undefined);
}

/** Whether the server answered with a result that is not marked as an error. */
export function succeeded(exchange: Exchange): boolean {
  const { status = 200, response, failure } = exchange;
  if (failure || status >= 300) return false;
  if (isAcknowledgement(response)) return true;
  const result = dig(response, 'result');
  if (!isObject(result) || result.isError === true) return false;
  // The execute tool reports a failed ability inside a good result.
  return !payloadsOf(exchange).some((payload) => dig(payload, 'success') === false);
}

/** All the text in an answer and its notifications. */
export const textOf = ({ response, notifications }: Exchange): string =>
  strings([isObject(response) ? { ...response, jsonrpc: null, id: null } : response, notifications]).join('\n');

/** What went wrong with a request, in a few words. */
export function complaint(exchange: Exchange): string {
  const { status = 200, response, headers, failure } = exchange;
  if (failure) return failure;
  if (/html/i.test(headers?.['content-type'] ?? '')) return `HTTP ${status} with a web page`;
  if (status < 300 && !isObject(response)) return 'the answer is not JSON-RPC';
  const words =
    textOf(exchange)
      .split('\n')
      .filter((line) => line !== 'text')[0] ?? '';
  return `${status >= 300 ? `HTTP ${status} ` : ''}${words.replace(/(?<=.{160})\s.*/, ' …')}`.trim();
}

/** Whether an answer may be about the connection and not the item: a lapsed login, a proxy's error, a mangled body. */
export function mayBeOutage(exchange: Exchange, anonymous = false): boolean {
  const { status = 200, response } = exchange;
  const rpc = isResponse(response) || isAcknowledgement(response);
  if (status === 401) return !anonymous;
  if (status === 400 || status === 404) return !anonymous && /session/i.test(textOf(exchange));
  return status > 500 || (!rpc && (status < 400 || status === 500));
}

/** The string codes in an answer, wherever the server carries them. */
export const codesOf = ({ response }: Exchange): string[] =>
  members(response).flatMap(([key, value]) => (/code$/i.test(key) && typeof value === 'string' ? [value] : []));

/** Whether the server does not implement the method. */
export const unimplemented = ({ response }: Exchange): boolean => dig(response, 'error', 'code') === -32601;

/** Whether the answer is an OAuth scope challenge. */
export const isChallenge = (exchange: Exchange): boolean =>
  exchange.status === 403 && /insufficient_scope/.test(`${exchange.headers?.['www-authenticate']} ${textOf(exchange)}`);

/** Whether the answer asks the caller to log in. */
export const needsLogin = (exchange: Exchange): boolean =>
  exchange.status === 401 ||
  (!succeeded(exchange) && /authentication.required|unauthenticated|not authenticated/i.test(textOf(exchange)));

/** Whether an HTTP status or a well-known code says that a gate refused. */
export const isGated = (exchange: Exchange): boolean =>
  exchange.status === 401 ||
  exchange.status === 403 ||
  codesOf(exchange).some((code) => /(tier_denied|capability_denied|tool_disabled|not_public_mcp)$/.test(code));

// Wording never makes a check fail. It only spares a write, or keeps a refusal from being taken for a result.
const DENIAL =
  /\b(denied|forbidden|unauthori[sz]ed|disabled|insufficient.(scope|perm|priv)\w*|not (allowed|permitted|authori[sz]ed|exposed|enabled|available (to|for|in|on))|(requires?|needs?) .{0,40}(role|scope|tier|level|permissions?|admin\w*|plan)|(admins?|administrators?) only)\b/i;
const UNKNOWN = /\b(unknown|no such|unrecogni[sz]ed) (tool|ability|method)|\b(tool|ability|method)\b.{0,200}not found/i;

/** Whether the answer reads as a denial of access. */
export const readsAsDenial = (exchange: Exchange): boolean =>
  isGated(exchange) || (DENIAL.test(textOf(exchange)) && !/\bE(ACCES|PERM)\b/.test(textOf(exchange)));

/** Whether the answer reads as "there is no such tool". */
export const readsAsUnknown = (exchange: Exchange): boolean =>
  exchange.status === 404 || unimplemented(exchange) || UNKNOWN.test(textOf(exchange));

/** A refusal is a sentence or two. A longer result may well hold such words in its data. */
export const SHORT_REFUSAL = 300;

/** Whether a result that is not marked as an error is a refusal all the same. */
export const refusesInResult = (exchange: Exchange): boolean =>
  textOf(exchange).length < SHORT_REFUSAL && (readsAsDenial(exchange) || readsAsUnknown(exchange));
