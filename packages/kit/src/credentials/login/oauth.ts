import { SetupError } from '@mcp-exposure/probe';
import * as oauth from 'oauth4webapi';
import { messageOf } from '../../config/problems.js';
import { fetchWhole, type Network } from '../../fetch.js';
import type { StoredLogin } from './store.js';

type Options = oauth.HttpRequestOptions<'GET' | 'POST', string | URLSearchParams | undefined>;

/** Sends oauth4webapi's requests the kit's way. Plain HTTP is accepted only where the MCP server itself uses it. */
export const requestOptions = (serverUrl: string, network: Network): Options => ({
  [oauth.allowInsecureRequests]: serverUrl.startsWith('http:'),
  [oauth.customFetch]: (url, init) => fetchWhole(url, init, network),
});

export function clientAuth({ client_secret: secret, secretInForm }: StoredLogin['client']): oauth.ClientAuth {
  if (secret === undefined) return oauth.None();
  return (secretInForm ? oauth.ClientSecretPost : oauth.ClientSecretBasic)(secret);
}

export const tokensOf = (
  granted: oauth.TokenEndpointResponse,
): Pick<StoredLogin, 'accessToken' | 'expiresAt' | 'refreshToken'> => ({
  accessToken: granted.access_token,
  expiresAt: granted.expires_in ? Date.now() + granted.expires_in * 1000 : undefined,
  ...(granted.refresh_token && { refreshToken: granted.refresh_token }),
});

/** oauth4webapi's message says only that the server sent an error. This says which. */
export function failure(step: string, error: unknown): SetupError {
  const said = error instanceof oauth.WWWAuthenticateChallengeError ? error.cause[0]?.parameters : error;
  const { error: code, error_description: detail } = Object(said) as Partial<oauth.OAuth2Error>;
  const status = error instanceof Error && error.cause instanceof Response ? ` (HTTP ${error.cause.status})` : '';
  return new SetupError(`${step}: ${code ? `${code}${detail ? ` (${detail})` : ''}` : messageOf(error) + status}`);
}
