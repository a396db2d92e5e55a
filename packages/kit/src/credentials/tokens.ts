import type { Limits } from '@mcp-exposure/probe';
import { z } from 'zod';
import type { OAuthConfig } from '../config/types.js';
import { fetchWhole, type Network } from '../fetch.js';
import { runCommand } from '../subprocess.js';
import { requestGrant, tokenText } from './grant.js';
import { basicAuthorization } from './url.js';

export interface Token {
  value: string;
  /** In milliseconds since the epoch. */
  expiresAt?: number;
}

/** Gets a token other than `spent`, if it can. */
export type Issuer = (spent?: string) => Promise<Token>;

/** Gives the current token. Given one that a server rejected, it gives that token's successor. */
export type TokenSource = (rejected?: string) => Promise<string>;

/** Keeps a token until shortly before it expires. Callers that need a new one at the same time share one request. */
export function renewing(issue: Issuer): TokenSource {
  let current: { value: string; renewAt: number } | undefined;
  let pending: Promise<string> | undefined;

  async function renew(): Promise<string> {
    const { value, expiresAt = jwtExpiry(value) } = await issue(current?.value);
    const life = expiresAt - Date.now();
    // A token that arrives expired points to a wrong clock, so the server is left to say when it is.
    current = { value, renewAt: life > 0 ? expiresAt - Math.min(30_000, life / 4) : Infinity };
    return value;
  }

  return async (rejected) => {
    if (!pending && current && current.value !== rejected && Date.now() < current.renewAt) return current.value;
    pending ??= renew().finally(() => {
      pending = undefined;
    });
    return pending;
  };
}

function jwtExpiry(token: string): number {
  const claims = parseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return (z.object({ exp: z.number() }).safeParse(claims).data?.exp ?? Infinity) * 1000;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Nothing that the command prints is ever quoted: until it succeeds, we do not know which part is the secret. */
export async function commandToken(command: readonly string[], cwd: string, limits: Limits): Promise<Token> {
  const options = { cwd, timeoutMs: limits.startMs, maxBytes: 65_536, quoteErrors: false };
  const value = (await runCommand(command, options)).trim().replace(/^bearer +/i, '');
  if (!tokenText.test(value)) throw new Error(`${command[0]} must print one token and nothing else`);
  return { value };
}

/** The client credentials grant of RFC 6749, section 4.4. */
export async function oauthToken(oauth: OAuthConfig, serverUrl: string, network: Network): Promise<Token> {
  const { tokenUrl, clientId, clientSecret, scope, audience, resource = serverUrl } = oauth;
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    resource,
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(oauth.clientAuth === 'post' && { client_id: clientId, client_secret: clientSecret }),
  });
  const headers = {
    'content-type': 'application/x-www-form-urlencoded',
    ...(oauth.clientAuth !== 'post' && { authorization: clientAuthorization(oauth) }),
  };
  const send = (): Promise<Response> => fetchWhole(tokenUrl, { method: 'POST', headers, body: form }, network);
  const { accessToken, expiresAt } = await requestGrant(tokenUrl, send);
  return { value: accessToken, expiresAt };
}

export const clientAuthorization = ({ clientId, clientSecret }: OAuthConfig): string =>
  basicAuthorization(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
