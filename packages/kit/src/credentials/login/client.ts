import { SetupError } from '@mcp-exposure/probe';
import * as oauth from 'oauth4webapi';
import { z } from 'zod';
import type { LoginConfig } from '../../config/types.js';
import type { Network } from '../../fetch.js';
import { failure, requestOptions } from './oauth.js';
import type { StoredLogin } from './store.js';

const registered = z.object({
  client_id: z.string(),
  client_secret: z.string().nullish(),
  token_endpoint_auth_method: z.string().nullish(),
});

/** The client that the settings name, or else a newly registered one. */
export async function clientOf(
  { url, clientId, clientSecret, scope, redirectUri }: LoginConfig & Record<'url' | 'scope' | 'redirectUri', string>,
  server: oauth.AuthorizationServer,
  network: Network,
): Promise<StoredLogin['client']> {
  const offered = server.token_endpoint_auth_methods_supported ?? ['none', 'client_secret_basic'];
  if (clientId)
    return { client_id: clientId, client_secret: clientSecret, secretInForm: !offered.includes('client_secret_basic') };
  const advice = `Register a client there with the redirect URI ${redirectUri}, and pass --client-id and --redirect-uri`;
  if (!server.registration_endpoint) throw new SetupError(`${server.issuer} does not register clients. ${advice}.`);
  const method = ['none', 'client_secret_basic', 'client_secret_post'].find((known) => offered.includes(known));
  const { grant_types_supported: grants, scopes_supported: scopes } = server;
  const metadata = {
    client_name: 'mcp-exposure',
    application_type: 'native',
    redirect_uris: [redirectUri],
    response_types: ['code'],
    grant_types: ['authorization_code', 'refresh_token'].filter((grant) => grants?.includes(grant) ?? true),
    token_endpoint_auth_method: method,
    // Some servers grant only the scopes that a client registered. Others refuse to register an unlisted one.
    ...(scope !== '' && scope.split(' ').every((one) => scopes?.includes(one) ?? true) && { scope }),
  };
  try {
    const sent = await oauth.dynamicClientRegistrationRequest(server, metadata, requestOptions(url, network));
    // oauth4webapi takes only a 201 with the secret's expiry, which many servers do not send.
    const client = registered.parse(
      await (sent.ok ? sent.json() : oauth.processDynamicClientRegistrationResponse(sent)),
    );
    const agreed = client.token_endpoint_auth_method ?? method;
    const secret = (agreed !== 'none' && client.client_secret) || undefined;
    return { client_id: client.client_id, client_secret: secret, secretInForm: agreed === 'client_secret_post' };
  } catch (error) {
    throw new SetupError(`${failure(`${server.issuer} did not register a client`, error).message}. ${advice}.`);
  }
}
