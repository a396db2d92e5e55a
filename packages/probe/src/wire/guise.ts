import { dig, isObject, type JsonObject } from '../model/json.js';
import type { HttpEndpoint } from '../model/plan.js';
import { headerValue } from './message.js';

/** What a client claims about itself. It never replaces the principal's own headers or query, which are its credential. */
export interface Guise {
  headers?: Record<string, string>;
  query?: Record<string, string>;
  /** Keys of each request's `_meta`. */
  meta?: JsonObject;
  /** Declares every client capability. */
  capable?: boolean;
}

const EVERY_CAPABILITY = {
  elicitation: { form: {}, url: {} },
  sampling: { context: {}, tools: {} },
  roots: { listChanged: true },
  extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } },
};

export const clientCapabilities = ({ capable }: Guise): JsonObject => (capable ? EVERY_CAPABILITY : {});

// Each gives the server nothing to act on: no consent, no text and no folder.
const HARMLESS: JsonObject = {
  ping: {},
  'elicitation/create': { action: 'decline' },
  'sampling/createMessage': { role: 'assistant', model: 'none', content: { type: 'text', text: '' } },
  'roots/list': { roots: [] },
};

/** The result for a request from the server, if the client has one. */
export const harmlessResult = (method: unknown, { capable }: Guise): unknown =>
  capable || method === 'ping' ? dig(HARMLESS, String(method)) : undefined;

/** The `inputResponses` for a result's `inputRequests`. */
export function harmlessResponses(result: unknown): JsonObject {
  const requests = dig(result, 'inputRequests');
  const asked = Object.entries(isObject(requests) ? requests : {});
  return Object.fromEntries(asked.map(([key, request]) => [key, dig(HARMLESS, String(dig(request, 'method'))) ?? {}]));
}

/** The claimed headers that the principal does not send itself. */
export async function claimedHeaders(endpoint: HttpEndpoint, { headers = {} }: Guise): Promise<Record<string, string>> {
  const own = await endpoint.headers();
  const claimed = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), headerValue(value)] as const);
  return Object.fromEntries(claimed.filter(([name]) => !Object.hasOwn(own, name)));
}

/** The endpoint, with the claimed query parameters that its URL does not have. */
export function withQuery(endpoint: HttpEndpoint, { query }: Guise): HttpEndpoint {
  if (!query) return endpoint;
  const url = new URL(endpoint.url);
  const added = new URLSearchParams(Object.entries(query).filter(([name]) => !url.searchParams.has(name)));
  url.search = [url.search, String(added)].filter(Boolean).join('&');
  return { ...endpoint, url: url.href };
}
