import { HEADER_MISMATCH, isOutage, METHOD_NOT_FOUND, MISSING_CLIENT_CAPABILITY } from '../protocol/errors.js';
import type { RpcResponse } from '../protocol/message.js';

/** The errors that protocol 2026-07-28 gives a status of their own. */
const MODERN_STATUS = new Map([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [MISSING_CLIENT_CAPABILITY, 400],
]);

export function statusOf({ result, error }: RpcResponse, modern: boolean): number {
  const refusal = error ? error.data : Object(result?._meta)['mcp-exposure/error'];
  if (isOutage(Object(refusal).code)) return 503;
  return (modern && MODERN_STATUS.get(error?.code ?? 0)) || 200;
}
