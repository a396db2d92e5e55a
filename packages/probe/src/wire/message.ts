import { isObject, type JsonObject } from '../model/json.js';

/** The version without a handshake or sessions. */
export const STATELESS = '2026-07-28';

/** The versions that open with `initialize`, newest first. */
export const HANDSHAKE_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'] as const;

export const CLIENT = { name: 'mcp-exposure', version: '1' };

const STATELESS_META = {
  'io.modelcontextprotocol/protocolVersion': STATELESS,
  'io.modelcontextprotocol/clientInfo': CLIENT,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** A request, apart from what its protocol era adds. */
export interface McpRequest {
  method: string;
  params?: JsonObject;
  /** Arguments that the tool's schema mirrors into `Mcp-Param-*` headers, by header name. */
  mirrored?: Record<string, string>;
  /** Replaces protocol headers; `null` leaves one out. */
  headers?: Record<string, string | null>;
  /** Writes the message, for text that `JSON.stringify` cannot produce. */
  write?(message: JsonObject): string;
}

const headerValue = (value: string): string =>
  /^[!-~]([ -~]*[!-~])?$/.test(value) && !/^=\?base64\?.*\?=$/.test(value)
    ? value
    : `=?base64?${Buffer.from(value).toString('base64')}?=`;

/** The name or URI that a request is about. */
export function subjectOf({ params }: McpRequest): string | undefined {
  const subject = params?.name ?? params?.uri;
  return typeof subject === 'string' ? subject : undefined;
}

export function compose(request: McpRequest, protocol: string, id?: number | string): JsonObject {
  const { method, params } = request;
  if (protocol !== STATELESS || id === undefined) return { jsonrpc: '2.0', id, method, params };
  const _meta = isObject(params?._meta) ? { ...STATELESS_META, ...params._meta } : STATELESS_META;
  return { jsonrpc: '2.0', id, method, params: Object.assign({}, params, { _meta }) };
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
