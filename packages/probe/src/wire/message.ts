import { isObject, type JsonObject } from '../model/json.js';
import type { Guise } from './guise.js';

/** The version without a handshake or sessions. */
export const STATELESS = '2026-07-28';

/** The versions that open with `initialize`, newest first. */
export const HANDSHAKE_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'] as const;

export const CLIENT = { name: 'mcp-exposure', version: '1' };

const TASK_TTL_MS = 300_000;

const STATELESS_META = {
  'io.modelcontextprotocol/protocolVersion': STATELESS,
  'io.modelcontextprotocol/clientInfo': CLIENT,
};

/** A request, apart from what its protocol era adds. */
export interface McpRequest {
  /** A JSON-RPC method; or `GET` or `DELETE`, to open the session's event stream or to end the session. */
  method: string;
  params?: JsonObject;
  /** Arguments that the tool's schema mirrors into `Mcp-Param-*` headers, by header name. */
  mirrored?: Record<string, string>;
  /** Replaces protocol headers; `null` leaves one out. */
  headers?: Record<string, string | null>;
  /** Calls the tool as a task. */
  task?: boolean;
  /** What the client claims about itself in this request, in place of its connection's claims. */
  guise?: Guise;
  /** Writes the message, for text that `JSON.stringify` cannot produce. */
  write?(message: JsonObject): string;
}

export const headerValue = (value: string): string =>
  /^[!-~]([ -~]*[!-~])?$/.test(value) && !/^=\?base64\?.*\?=$/.test(value)
    ? value
    : `=?base64?${Buffer.from(value).toString('base64')}?=`;

/** The name, URI or task that a request is about. */
export function subjectOf({ params }: McpRequest): string | undefined {
  const subject = params?.name ?? params?.uri ?? params?.taskId;
  return typeof subject === 'string' ? subject : undefined;
}

/** The JSON-RPC message for a request. Without an `id` it is a notification. */
export function compose(
  { method, params, task }: McpRequest,
  protocol: string,
  id?: number | string,
  { meta, capabilities = {} }: { meta?: JsonObject; capabilities?: JsonObject } = {},
): JsonObject {
  const stateless = protocol === STATELESS;
  if (id === undefined || !(stateless || task || meta)) return { jsonrpc: '2.0', id, method, params };
  const envelope = stateless && { ...STATELESS_META, 'io.modelcontextprotocol/clientCapabilities': capabilities };
  const _meta = (envelope || meta) && { ...meta, ...envelope, ...(isObject(params?._meta) && params._meta) };
  const added = Object.assign({}, _meta && { _meta }, task && !stateless && { task: { ttl: TASK_TTL_MS } });
  return { jsonrpc: '2.0', id, method, params: Object.assign({}, params, added) };
}

export function headersFor(request: McpRequest, protocol: string, session?: string): Record<string, string> {
  const headers: Record<string, string> = {};
  if (request.method !== 'initialize') headers['mcp-protocol-version'] = protocol;
  if (session && request.method !== 'initialize') headers['mcp-session-id'] = session;
  if (protocol === STATELESS) {
    const subject = subjectOf(request);
    headers['mcp-method'] = request.method;
    if (subject !== undefined) headers['mcp-name'] = headerValue(subject);
    for (const [name, value] of Object.entries(request.mirrored ?? {})) headers[name] = headerValue(value);
  }
  for (const [name, value] of Object.entries(request.headers ?? {})) {
    if (value === null) delete headers[name];
    else headers[name] = headerValue(value);
  }
  return headers;
}
