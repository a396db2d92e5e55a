import {
  assertLegacyVersion,
  assertStandardHeaders,
  HEADER_MISMATCH,
  INVALID_PARAMS,
  INVALID_REQUEST,
  RpcError,
  type RpcRequest,
} from '@mcp-exposure/adapter/filter';
import { isObject } from '../upstream/reading.js';
import { META, type Message, versionOf } from '../upstream/transport.js';

export const MODERN = '2026-07-28';
export const LEGACY = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

const ONLY_LEGACY = /^(initialize|ping|logging\/setLevel|resources\/(un)?subscribe|tasks\/(list|result))$/;
const ONLY_MODERN = /^(server\/discover|subscriptions\/listen|tasks\/update)$/;

/** Such a method does not exist, whatever it names. */
export const isOfOtherEra = (method: string, modern: boolean): boolean =>
  (modern ? ONLY_LEGACY : ONLY_MODERN).test(method);

function isMessage(value: unknown): value is Message {
  if (!isObject(value) || value.jsonrpc !== '2.0') return false;
  const { id, method, params = {}, result, error } = value;
  const named = typeof id === 'string' || Number.isSafeInteger(id);
  if (method === undefined) return named && isObject(result) !== isObject(error);
  return typeof method === 'string' && (named || id === undefined) && isObject(params) && isObject(params._meta ?? {});
}

/** Which era a message is of. Whether the upstream speaks that version is for the upstream to say. */
export function classify(message: unknown, headers?: Headers): 'legacy' | 'modern' {
  if (!isMessage(message)) throw new RpcError(INVALID_REQUEST, 'This is not a JSON-RPC 2.0 message');
  const version = versionOf(message);
  const request = message.id !== undefined && message.method !== undefined;
  const invalid = (key: string): RpcError =>
    new RpcError(INVALID_PARAMS, `Invalid params: _meta needs "${META}${key}"`);
  if (version === undefined) {
    if (headers?.get('mcp-protocol-version') !== MODERN) {
      assertLegacyVersion(message, headers, LEGACY);
      return 'legacy';
    }
    if (message.method === 'initialize') throw new RpcError(HEADER_MISMATCH, `Protocol ${MODERN} has no initialize`);
    if (request) throw invalid('protocolVersion');
    return 'modern';
  }
  if (typeof version !== 'string' || version.length > 64) throw invalid('protocolVersion');
  if (request && !isObject(message.params?._meta?.[`${META}clientCapabilities`])) throw invalid('clientCapabilities');
  if (request && headers) assertStandardHeaders(headers, message as RpcRequest, version);
  return 'modern';
}
