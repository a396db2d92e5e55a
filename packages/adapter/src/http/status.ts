import { HEADER_MISMATCH, isOutage, METHOD_NOT_FOUND, MISSING_CLIENT_CAPABILITY } from '../protocol/errors.js';
import type { RpcResponse } from '../protocol/message.js';

/** The errors that protocol 2026-07-28 gives a status of their own. */
const MODERN_STATUS = new Map([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [MISSING_CLIENT_CAPABILITY, 400],
]);

/** The code of the refusal that a response carries, as an error or as a tool's result. */
export function refusalCodeOf({ result, error }: RpcResponse): string | undefined {
  return Object(error ? error.data : Object(result?._meta)['mcp-exposure/error']).code;
}

export function statusOf(response: RpcResponse, modern: boolean): number {
  if (isOutage(refusalCodeOf(response))) return 503;
  return (modern && MODERN_STATUS.get(response.error?.code ?? 0)) || 200;
}
