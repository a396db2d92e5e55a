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

/** oauth4webapi's message says only that the server sent an error. This says which. */
export function failure(step: string, error: unknown): SetupError {
  const { error: code, error_description: detail } = Object(error) as Partial<oauth.OAuth2Error>;
  const status = error instanceof Error && error.cause instanceof Response ? ` (HTTP ${error.cause.status})` : '';
  return new SetupError(`${step}: ${code ? `${code}${detail ? ` (${detail})` : ''}` : messageOf(error) + status}`);
}
