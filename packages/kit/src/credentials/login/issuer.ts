import { isLoopback } from '@mcp-exposure/probe';
import type { Context } from '../../config/context.js';
import { MissingCredentials, messageOf } from '../../config/problems.js';
import type { PrincipalConfig } from '../../config/types.js';
import { GrantRefused, requestGrant } from '../grant.js';
import { variableName } from '../secrets.js';
import type { Issuer } from '../tokens.js';
import { withoutCredentials } from '../url.js';
import { exclusively, readLogin, type StoredLogin, storedLogins, writeLogin } from './store.js';

/** A token with less life left would expire on its way. */
const MARGIN_MS = 1000;

/** The variable that takes the place of a login where there is no browser. */
export const tokenVariable = (name: string): string => variableName('MCP_EXPOSURE_TOKEN', name);

/** The tokens of `mcp-exposure login`. A principal whose config does not ask for a login may do without. */
export async function loginIssuer(
  name: string,
  { url, login }: PrincipalConfig & { url: string },
  context: Context,
): Promise<Issuer | undefined> {
  const given = process.env[tokenVariable(name)]?.trim().replace(/^bearer +/i, '');
  if (given) return async () => ({ value: given });
  const server = withoutCredentials((typeof login === 'object' && login.url) || url);
  const found =
    (await readLogin({ name, url: server })) ?? (login ? await behindGateway(name, url, context) : undefined);
  const again = `Run "mcp-exposure login ${name} --url ${found?.url ?? server}"`;
  if (!found && login) throw new MissingCredentials(`is not logged in. ${again}, or set ${tokenVariable(name)}.`);
  if (!found) return undefined;

  const usable = ({ accessToken, expiresAt = Infinity }: StoredLogin, spent?: string): boolean =>
    accessToken !== spent && Date.now() < expiresAt - MARGIN_MS;
  async function renewed(spent?: string): Promise<StoredLogin> {
    // Another run may have refreshed it meanwhile.
    const stored = found && (await readLogin(found));
    if (!stored) throw new Error(`the login is gone. ${again}.`);
    if (usable(stored, spent)) return stored;
    if (stored.refreshToken) return refreshed(stored, stored.refreshToken, again, context);
    // In mid-run the server is left to say that it has expired, and the run says what it could not decide.
    if (spent === undefined) throw new Error(`the login has expired. ${again}.`);
    return stored;
  }
  return async (spent) => {
    const staleMs = context.limits.requestMs + 5000;
    const current = !spent && usable(found) ? found : await exclusively(found, staleMs, () => renewed(spent));
    return { value: current.accessToken, expiresAt: current.expiresAt };
  };
}

/** A gateway on this machine passes the token on, so there the project's login to the real server applies. */
async function behindGateway(name: string, url: string, { directory }: Context): Promise<StoredLogin | undefined> {
  if (!isLoopback(new URL(url))) return undefined;
  const [only, ...others] = (await storedLogins(directory)).filter((login) => login.name === name);
  return only && others.length === 0 ? readLogin(only) : undefined;
}

async function refreshed(stored: StoredLogin, token: string, again: string, context: Context): Promise<StoredLogin> {
  // Most runs refresh nothing, and need not load these.
  const [oauth, { clientAuth, requestOptions }] = await Promise.all([import('oauth4webapi'), import('./oauth.js')]);
  const { name, url, server, client, resource } = stored;
  context.secrets.add(token, variableName(name, 'refresh token'));
  context.secrets.add(client.client_secret ?? '', variableName(name, 'client secret'));
  const options = { ...requestOptions(url, context), additionalParameters: { resource } };
  const grant = await requestGrant(`${server.token_endpoint}`, () =>
    oauth.refreshTokenGrantRequest(server, client, clientAuth(client), token, options),
  ).catch((error) => {
    const advice = error instanceof GrantRefused ? again : 'It is kept, so try again later';
    throw new Error(`the login could not be renewed: ${messageOf(error)}. ${advice}.`);
  });
  const next = { ...stored, ...grant };
  await writeLogin(next);
  return next;
}
