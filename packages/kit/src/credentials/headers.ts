import { type HttpEndpoint, SetupError } from '@mcp-exposure/probe';
import type { Context } from '../config/context.js';
import { keyError, MissingCredentials, messageOf, parseWith } from '../config/problems.js';
import type { PrincipalConfig } from '../config/types.js';
import { headersSchema } from '../config/values.js';
import { withDeadline } from '../deadline.js';
import { loginIssuer } from './login/issuer.js';
import { variableName } from './secrets.js';
import { clientAuthorization, commandToken, type Issuer, oauthToken, renewing } from './tokens.js';
import { liftUserinfo, lowerCaseNames, withoutCredentials } from './url.js';

type HeaderValues = Record<string, string>;

/** Joins a principal's ways of logging in. Each value is noted as a secret before anything can send it. */
export async function credentialsOf(
  name: string,
  principal: PrincipalConfig & { url: string },
  context: Context,
): Promise<Pick<HttpEndpoint, 'headers' | 'refresh'>> {
  const { secrets, limits, label } = context;
  const at = ['principals', name];
  const given = principal.headers ?? {};
  const basic = liftUserinfo(principal.url).headers;
  const fixed = typeof given === 'function' ? {} : lowerCaseNames(given);
  if (Object.keys(fixed).length < Object.keys(given).length && typeof given !== 'function')
    throw keyError([...at, 'headers'], 'names one header twice, in different letter case');
  const ways = [
    fixed.authorization && 'an Authorization header',
    basic.authorization && 'a user in the URL',
    principal.token && 'token',
    principal.oauth && 'oauth',
    principal.login && 'login',
  ].filter(Boolean);
  if (ways.length > 1) throw keyError(at, `has both ${ways.join(' and ')}; keep one`);

  async function blaming<T>(key: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const Thrown = error instanceof MissingCredentials ? MissingCredentials : SetupError;
      throw new Thrown(`${label}: principals.${name}.${key}: ${messageOf(error)}`);
    }
  }
  async function ask(): Promise<HeaderValues> {
    if (typeof given !== 'function') return fixed;
    return blaming('headers', async () =>
      lowerCaseNames(parseWith(headersSchema, await withDeadline(given, limits.startMs))),
    );
  }
  const mayLogIn = principal.login ?? (ways.length === 0 && typeof given !== 'function');
  const key = mayLogIn ? 'login' : principal.oauth ? 'oauth' : 'token';
  const issue = await blaming(key, async () => (mayLogIn ? loginIssuer : issuerOf)(name, principal, context));
  const token = issue && renewing((spent) => blaming(key, () => issue(spent)));

  async function headers(rejected?: HeaderValues): Promise<HeaderValues> {
    const all = { ...basic, ...(await ask()) };
    if (token) all.authorization = `Bearer ${await token(rejected?.authorization?.replace(/^Bearer /, ''))}`;
    secrets.headers(all, name);
    return all;
  }
  const refresh = async (rejected: HeaderValues): Promise<boolean> =>
    Object.entries(await headers(rejected)).some(([header, value]) => rejected[header] !== value);
  return { headers: () => headers(), ...((token || typeof given === 'function') && { refresh }) };
}

function issuerOf(
  name: string,
  { url, token, oauth }: PrincipalConfig & { url: string },
  context: Context,
): Issuer | undefined {
  const { secrets, limits, directory } = context;
  if (token) {
    secrets.command(token.command, name);
    return () => commandToken(token.command, directory, limits);
  }
  if (!oauth) return undefined;
  secrets.url(oauth.tokenUrl, name);
  secrets.add(oauth.clientSecret, variableName(name, 'client secret'));
  secrets.headers({ 'client-secret': clientAuthorization(oauth) }, name);
  return () => oauthToken(oauth, withoutCredentials(url), context);
}
