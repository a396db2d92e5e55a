import { dig, elements, isObject, type JsonObject, members, strings } from '../model/json.js';
import type { Answers } from '../model/observation.js';
import { delivers, payloadsOf } from './answer.js';

/** A refusal may carry a list too, of errors or of plans to buy. JSON-RPC, OAuth and GraphQL mark an error by these keys. */
const isError = (value: unknown): boolean =>
  isObject(value) && ['error', 'errors', 'code', 'message', 'detail'].some((key) => key in value);

const isRecord = (value: unknown): boolean => isObject(value) && Object.keys(value).length > 1 && !isError(value);

const holdsTable = (payload: unknown): boolean =>
  !isError(payload) &&
  members(payload).some(([, value]) => elements(value).length > 1 && elements(value).every(isRecord));

/**
 * Whether a result is data by its structure alone, for when no owner can show what the item answers: several records, or
 * a filled list that the output schema requires. A string or a number there proves nothing, as it may be a refusal's.
 */
export function holdsData({ hidden, missing, definition }: Answers & { definition?: JsonObject }): boolean {
  if (!delivers(hidden) || payloadsOf(missing).some(holdsTable)) return false;
  const promised = strings(dig(definition, 'outputSchema', 'required')).map((key) =>
    dig(hidden.response, 'result', 'structuredContent', key),
  );
  const isFilled = (value: unknown): boolean => elements(value).length > 0;
  const fitsSchema = promised.some(isFilled) && promised.every((value) => typeof value === 'number' || isFilled(value));
  return fitsSchema || payloadsOf(hidden).some(holdsTable);
}
