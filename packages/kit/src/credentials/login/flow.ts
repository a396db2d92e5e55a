import { SetupError } from '@mcp-exposure/probe';
import * as oauth from 'oauth4webapi';
import type { LoginConfig } from '../../config/types.js';
import { untilAborted } from '../../deadline.js';
import type { Network } from '../../fetch.js';
import { requestGrant } from '../grant.js';
import { clientOf } from './client.js';
import { type Discovered, discover, secure } from './discovery.js';
import { clientAuth, failure, requestOptions } from './oauth.js';
import { awaitRedirect } from './redirect.js';
import type { StoredLogin } from './store.js';

const PATIENCE_MINUTES = 10;

type Settings = LoginConfig & { url: string };

/** The authorization code flow with PKCE. `visit` brings the user to the page where they sign in. */
export async function authorize(
  settings: Settings,
  network: Network & { signal?: AbortSignal },
  visit: (page: string) => Promise<void>,
): Promise<Omit<StoredLogin, 'version' | 'name' | 'folders'>> {
  const { url } = settings;
  const { signal } = network;
  const found = await untilAborted(() => discover(url, network), signal);
  const { server, resource } = found;
  const page = new URL(secure(`${server.authorization_endpoint}`, url));
  const [state, verifier] = [oauth.generateRandomState(), oauth.generateRandomCodeVerifier()];
  const redirect = await awaitRedirect(state, settings.redirectUri);
  const late = AbortSignal.timeout(PATIENCE_MINUTES * 60_000);
  const { scope, prompt } = scopeAndPrompt(settings, found);
  try {
    const client = await clientOf({ ...settings, scope, redirectUri: redirect.uri }, server, network);
    const query = {
      response_type: 'code',
      client_id: client.client_id,
      redirect_uri: redirect.uri,
      state,
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
      resource,
      scope,
      prompt,
    };
    for (const [name, value] of Object.entries(query)) if (value) page.searchParams.set(name, value);
    await visit(page.href);
    const answer = await untilAborted(() => untilAborted(() => redirect.arrived, late), signal);

    const code = oauth.validateAuthResponse(server, client, answer, state);
    const options = { ...requestOptions(url, network), additionalParameters: { resource } };
    const auth = clientAuth(client);
    const { issuer, token_endpoint } = server;
    const grant = await requestGrant(`${token_endpoint}`, () =>
      oauth.authorizationCodeGrantRequest(server, client, auth, code, redirect.uri, verifier, options),
    );
    return { url, resource, server: { issuer, token_endpoint }, client, ...grant };
  } catch (error) {
    if (late.aborted) throw new SetupError(`Nobody signed in within ${PATIENCE_MINUTES} minutes.`);
    if (error instanceof SetupError) throw error;
    const unscoped = scope === '' && error instanceof oauth.AuthorizationResponseError;
    const advice = unscoped ? `. ${url} names no scope, so none was asked for. If one is needed, pass --scope.` : '';
    throw new SetupError(failure(`The login at ${server.issuer} failed`, error).message + advice);
  } finally {
    redirect.close();
  }
}

function scopeAndPrompt(settings: Settings, { server, scope: asked }: Discovered): { scope: string; prompt: string } {
  const scopes = new Set((settings.scope ?? asked)?.match(/\S+/g));
  // Alone, it would take the place of the server's default scope.
  if (scopes.size > 0 && server.scopes_supported?.includes('offline_access')) scopes.add('offline_access');
  // Without `login`, a browser that is still signed in would make the second principal the same user as the first.
  // OpenID gives a refresh token only with `consent`.
  const prompts = scopes.has('offline_access') ? ['login', 'consent'] : ['login'];
  return { scope: [...scopes].join(' '), prompt: settings.prompt ?? prompts.join(' ') };
}
