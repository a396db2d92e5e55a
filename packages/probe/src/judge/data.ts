import { dig, elements, isObject, type JsonObject, members, strings } from '../model/json.js';
import type { Answers } from '../model/observation.js';
import { delivers, payloadsOf } from './answer.js';
import { FIELDS_OF_A_RECORD } from './resemblance.js';

/** A refusal may carry a list too, of errors or of plans to buy. JSON-RPC, OAuth and GraphQL mark an error by these keys. */
const isError = (value: unknown): boolean =>
  isObject(value) && ['error', 'errors', 'code', 'message', 'detail'].some((key) => key in value);

const isRecord = (value: unknown): boolean => isObject(value) && Object.keys(value).length > 1 && !isError(value);

const isFilled = (value: unknown): boolean =>
  typeof value === 'number' || (typeof value === 'string' && value !== '') || elements(value).length > 0;

const holdsTable = (payload: unknown): boolean =>
  !isError(payload) &&
  members(payload).some(([, value]) => elements(value).length > 1 && elements(value).every(isRecord));

/**
 * Whether a result is data by its structure alone, for when no owner can show what the item answers: several records, or
 * a list or a record that the output schema requires. One or two strings prove nothing, as they may be a refusal's.
 */
export function holdsData({ hidden, missing, definition }: Answers & { definition?: JsonObject }): boolean {
  if (!delivers(hidden) || payloadsOf(missing).some(holdsTable)) return false;
  const structured = dig(hidden.response, 'result', 'structuredContent');
  const promised = strings(dig(definition, 'outputSchema', 'required')).map((key) => dig(structured, key));
  const telling = promised.length >= FIELDS_OF_A_RECORD || promised.some(Array.isArray);
  return (telling && promised.every(isFilled) && !isError(structured)) || payloadsOf(hidden).some(holdsTable);
}
