import { INVALID_REQUEST, PARSE_ERROR, RpcError } from './errors.js';
import { parseExactly } from './integers.js';

/** What MCP lets a request carry, once an SDK has checked it against the method's schema. */
export interface Params {
  name: string;
  uri: string;
  arguments?: Record<string, unknown>;
  cursor?: string;
  inputResponses?: unknown;
  requestState?: unknown;
  _meta?: Record<string, unknown>;
  [other: string]: unknown;
}

export type Id = string | number;

export interface RpcRequest {
  id: Id;
  method: string;
  params?: Params;
}

export interface RpcResponse {
  jsonrpc: '2.0';
  id: Id | null;
  result?: Record<string, unknown>;
  error?: { code: number; message: string; data?: unknown };
}

/** A request, a notification or a client's response. */
export type RpcMessage = Partial<RpcRequest> & Pick<RpcResponse, 'result'>;

export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;
const MAX_DEPTH = 64;
const MAX_BATCH = 100;

export function tooLarge(): RpcError {
  return new RpcError(INVALID_REQUEST, 'The message is larger than 4 MiB');
}

const decoder = new TextDecoder('utf-8', { fatal: true });

export function parseJson(bytes: Uint8Array): unknown {
  try {
    return parseExactly(decoder.decode(bytes));
  } catch {
    throw new RpcError(PARSE_ERROR, 'Parse error: the message is not JSON in UTF-8');
  }
}

/** Refuses what could exhaust the stack or reach a prototype, before any schema or handler walks it. */
export function assertTame(value: unknown, depth = 1): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > MAX_DEPTH) throw new RpcError(INVALID_REQUEST, `The message is nested deeper than ${MAX_DEPTH} levels`);
  if (Object.hasOwn(value, '__proto__')) throw new RpcError(INVALID_REQUEST, 'The key "__proto__" is not allowed');
  if (Object.hasOwn(value, 'constructor') && Object.hasOwn(Object(value.constructor), 'prototype')) {
    throw new RpcError(INVALID_REQUEST, 'The key "prototype" is not allowed under "constructor"');
  }
  for (const child of Object.values(value)) assertTame(child, depth + 1);
}

/** Only protocol 2025-03-26 has batches. */
export function assertBatch(batch: readonly unknown[], version: string): void {
  if (version !== '2025-03-26') throw new RpcError(INVALID_REQUEST, `Protocol ${version} has no batches`);
  if (batch.length === 0 || batch.length > MAX_BATCH || batch.some((one) => Object(one).method === 'initialize')) {
    throw new RpcError(INVALID_REQUEST, `A batch holds 1 to ${MAX_BATCH} messages, and not initialize`);
  }
}

export function idOf(message: unknown): Id | null {
  const { id } = Object(message);
  return typeof id === 'string' || typeof id === 'number' ? id : null;
}

export function errorResponse(id: Id | null, { code, message, data }: RpcError): RpcResponse {
  return { jsonrpc: '2.0', id, error: { code, message, data } };
}

/** The handshake negotiates its own version. Every later message must name one that the SDK speaks, or none. */
export function assertLegacyVersion(message: unknown, headers: Headers | undefined, supported: string[]): void {
  const version = headers?.get('mcp-protocol-version');
  if (!version || supported.includes(version) || Object(message).method === 'initialize') return;
  throw new RpcError(INVALID_REQUEST, `Unsupported protocol version. Use one of: ${supported.join(', ')}`);
}
