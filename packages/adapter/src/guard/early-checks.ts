import type { Visit } from '../filter/visit.js';
import { metadataPath } from '../http/oauth.js';
import { MAX_MESSAGE_BYTES, parseJson } from '../protocol/message.js';
import type { Message } from '../protocol/methods.js';
import type { Guarded } from './guarded.js';
import { swapEarlyChecks } from './internals.js';
import type { AuthInfo, Envelope } from './sdk.js';

// What is answered with a status of its own before a request is dispatched: a short scope, and Mcp-Param headers.

/** The `WWW-Authenticate` header, with the resource metadata that the server's own middleware knows of. */
export function bearerChallenge(authInfo?: AuthInfo, parameters: Record<string, string> = {}): string {
  const { resource, resourceMetadataUrl } = authInfo ?? {};
  const own = resource?.protocol.startsWith('http')
    ? new URL(metadataPath(resource.pathname), resource).href
    : undefined;
  const given = Object.entries({ ...parameters, resource_metadata: resourceMetadataUrl ?? own });
  const quoted = given.flatMap(([name, value]) =>
    value ? [`${name}="${value.replace(/[^ !#-[\]-~]/gu, encodeURIComponent)}"`] : [],
  );
  return `Bearer ${quoted.join(', ')}`.trim();
}

/** A 403 for a tool that only the credential's scope withholds. It asks for what the server itself would, too. */
export async function stepUp(
  { checks }: Guarded,
  visit: Visit,
  message: unknown,
  authInfo?: AuthInfo,
): Promise<Response | undefined> {
  const request: Envelope = Object(message);
  if (request.method !== 'tools/call') return undefined;
  const { scope } = await visit.foresee(request as Message);
  if (!scope) return undefined;
  const own = (await checks?.resolveScopeChallenge({ request, authInfo })) as { scopes: string[] } | undefined;
  // Without OAuth, a client could do nothing with a challenge, and the tool's error says what is needed.
  if (!own && !authInfo) return undefined;
  const parameters = { error: 'insufficient_scope', scope: [...new Set([...(own?.scopes ?? []), scope])].join(' ') };
  const result = await visit.handle(request as Message);
  const headers = { 'www-authenticate': bearerChallenge(authInfo, parameters) };
  return Response.json({ jsonrpc: '2.0', id: request.id, result }, { status: 403, headers });
}

/** Whether a request's body is worth reading ahead: only for a credential whose scopes stop below the top tier. */
export function mayFallShort(
  { rules }: Guarded,
  { principal: { scopes } }: Visit,
  { method }: { method?: string },
): boolean {
  return method === 'POST' && scopes !== undefined && !scopes.includes(rules.filter.policy.scopes.admin);
}

/** A copy of the body. If it cannot be read, the transport will say why. */
export async function peek(request: Request): Promise<unknown> {
  const parts: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const part of request.clone().body?.values({ preventCancel: true }) ?? []) {
      size += part.length;
      if (size > MAX_MESSAGE_BYTES) return undefined;
      parts.push(part);
    }
    return parseJson(Buffer.concat(parts));
  } catch {
    return undefined;
  }
}

const CHECKED = ['tools/call', 'prompts/get', 'resources/read'];

/** Whether the server may make its own checks of a request: only if the caller is served what it names. */
export async function mayCheck(visit: Visit, request: Envelope): Promise<boolean> {
  return CHECKED.includes(request.method ?? '') && (await visit.foresee(request as Message)).entry !== undefined;
}

/** Under protocol 2026-07-28: makes the checks that `createMcpHandler` was kept from making. */
export async function checkEarly(
  guarded: Guarded,
  visit: Visit,
  request: Request,
  authInfo: AuthInfo | undefined,
  message: Envelope,
): Promise<Response | undefined> {
  const { checks } = guarded;
  const called = message.method === 'tools/call';
  if (!(await mayCheck(visit, message))) return stepUp(guarded, visit, message, authInfo);
  const schema = called ? checks?.toolInputSchemaJson(String(message.params?.name)) : undefined;
  const challenge = await checks?.resolveScopeChallenge({ request: message, authInfo });
  if (!challenge && !JSON.stringify(schema)?.includes('"x-mcp-header"')) return undefined;

  // The SDK keeps both checks to itself, so a server with no handlers takes the request through them.
  const sdk = await import('@modelcontextprotocol/server');
  const checker = new sdk.McpServer({ name: 'guard', version: '0' });
  swapEarlyChecks(checker, () => ({ toolInputSchemaJson: () => schema, resolveScopeChallenge: () => challenge }));
  const response = await sdk.createMcpHandler(() => checker).fetch(request, { parsedBody: message, authInfo });
  // "Method not found" means that the request got past them.
  return response.status === 404 ? undefined : response;
}
