import { type Answer, answers, failed, isAcknowledgement, isResponse } from './channel.js';

/** What a gateway says when it has no answer from the server. Cloudflare's own codes start at 520. */
const UNAVAILABLE = /^(408|50[234]|52\d|530)$/;

/**
 * The fault in an answer that did arrive: a gateway's error, or something other than the answer to the request with
 * this `id`. A refusal at the level of HTTP rightly has no id.
 */
export function troubleIn({ status = 200, response, fault }: Answer, id: unknown, written = false): Answer | undefined {
  if (UNAVAILABLE.test(String(status))) return failed('unavailable', `the server is unavailable (HTTP ${status})`);
  if (fault || id === undefined || answers(response, id) || isAcknowledgement(response)) return undefined;
  const other = isResponse(response) && (response.id ?? '') !== '';
  if (status >= 300) return undefined;
  // The server may be unable to read the id of a message that was written by hand, or answer its batch's first.
  if (written && !(other && 'result' in response && !String(response.id).startsWith(`${id}-`))) return undefined;
  if (other) return failed('crossed', "the answer has another request's id");
  if (Array.isArray(response)) return failed('crossed', "the answer is an array without this request's answer");
  if (isResponse(response)) return failed('crossed', 'the answer has no id');
  return response === '' ? failed('crossed', `the answer is an empty HTTP ${status}`) : undefined;
}

/** Whether an answer belongs to another request, or has gone to one. An error without an id is merely careless. */
export const mixedUp = ({ strays, fault, response }: Answer): boolean =>
  Boolean(strays) || (fault === 'crossed' && !(isResponse(response) && (response.id ?? '') === ''));
