import { overNetwork, SetupError } from '@mcp-exposure/probe';
import * as oauth from 'oauth4webapi';
import { z } from 'zod';
import { fetchWhole, type Network } from '../../fetch.js';
import { failure } from './oauth.js';

/** Where and for what to ask for a token. */
export interface Discovered {
  server: oauth.AuthorizationServer;
  resource: string;
  scope?: string;
}

const resourceMetadata = z.object({
  resource: z.url(),
  authorization_servers: z.tuple([z.url()], z.string()),
  scopes_supported: z.array(z.string()).nullish(),
});

/** Finds an MCP server's authorization server: from its 401, or else at the well-known URLs. */
export async function discover(url: string, network: Network): Promise<Discovered> {
  const { origin, pathname } = new URL(url);
  const challenge = await challengeOf(url, network);
  const parameter = (name: string): string | undefined =>
    new RegExp(`[\\s,]${name}\\s*=\\s*(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(challenge)?.slice(1).join('');
  const named = parameter('resource_metadata');
  const wellKnown = [pathname.replace(/\/$/, ''), ''].map((path) => `/.well-known/oauth-protected-resource${path}`);
  const found = await firstFound(named ? [named] : wellKnown, url, network);
  if (named && !found) throw new SetupError(`${url} points to OAuth metadata at ${named}, and there is none.`);
  // In the protocol's 2025-03-26 version there is no such metadata, and the server's origin issues the tokens.
  const metadata = resourceMetadata.safeParse(
    found ? await found.json().catch(() => undefined) : { resource: url, authorization_servers: [origin] },
  ).data;
  if (!metadata) throw new SetupError(`The OAuth metadata of ${url} lacks "resource" or "authorization_servers".`);
  const { resource, authorization_servers: issuers, scopes_supported: scopes } = metadata;
  // Otherwise one server could have us fetch it a token that is good at another.
  if (!`${origin}${pathname}/`.startsWith(new URL(resource).href.replace(/\/?(\?.*)?$/, '/')))
    throw new SetupError(`The OAuth metadata of ${url} is for ${resource}. Log in with that URL, if you trust it.`);
  const server = await serverMetadata(new URL(issuers[0]), url, network);
  return { server, resource, scope: parameter('scope') ?? scopes?.join(' ') };
}

async function challengeOf(url: string, { limits, tls }: Network): Promise<string> {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
  const signal = AbortSignal.timeout(limits.requestMs);
  const answer = await overNetwork({ method: 'POST', url, headers, body, signal }, tls).catch((error) => {
    throw error instanceof SetupError ? error : failure(`Cannot reach ${url}`, signal.reason ?? error.code ?? error);
  });
  answer.body.destroy();
  return answer.headers['www-authenticate'] ?? '';
}

async function firstFound(places: readonly string[], url: string, network: Network): Promise<Response | undefined> {
  for (const place of new Set(places)) {
    const response = await fetchWhole(secure(place, url), { method: 'GET' }, network).catch((error) => {
      throw failure('Cannot read the OAuth metadata', error);
    });
    // A single-page app answers every path with itself.
    if (response.status === 200 && !response.headers.get('content-type')?.includes('html')) return response;
  }
  return undefined;
}

/** A URL that a server named. It goes to a browser or gets credentials, so it may not be less safe than the server. */
export function secure(named: string, serverUrl: string): string {
  const url = URL.canParse(named, serverUrl) ? new URL(named, serverUrl) : undefined;
  if (url && ['https:', new URL(serverUrl).protocol].includes(url.protocol)) return url.href;
  throw new SetupError(`The OAuth metadata of ${serverUrl} names ${named}, which is not an https:// URL.`);
}

async function serverMetadata(issuer: URL, url: string, network: Network): Promise<oauth.AuthorizationServer> {
  const path = issuer.pathname.replace(/\/$/, '');
  const places = [
    `/.well-known/oauth-authorization-server${path}`,
    `/.well-known/openid-configuration${path}`,
    `${path}/.well-known/openid-configuration`,
  ].map((place) => issuer.origin + place);
  const found = await firstFound(places, url, network);
  if (!found)
    throw new SetupError(
      `${url} offers no OAuth login: ${issuer.href} has no authorization server metadata. Give the principal a token under "headers".`,
    );
  const server = await oauth.processDiscoveryResponse(issuer, found).catch((error) => {
    const named = error.code === oauth.JSON_ATTRIBUTE_COMPARISON && `its "issuer" is ${error.cause.body.issuer}`;
    throw failure(`The metadata of ${issuer.href} is wrong`, named || error);
  });
  if (!server.authorization_endpoint || !server.code_challenge_methods_supported?.includes('S256'))
    throw new SetupError(
      `${issuer.href} does not offer the authorization code flow with PKCE (S256), as MCP requires.`,
    );
  return server;
}
