import { isDeepStrictEqual } from 'node:util';
import { type HttpEndpoint, overNetwork, type Principal, remember } from '@mcp-exposure/probe';
import { withoutCredentials } from '../credentials/url.js';
import type { ReportedPrincipal } from '../report.js';
import type { Context } from './context.js';
import { httpKeys, inProcessUrl, reach, stdioKeys } from './endpoints.js';
import { KeyError, keyError, MissingCredentials, within } from './problems.js';
import type { Config, PrincipalConfig } from './types.js';

/** A principal as the runner needs it, and as a report may show it. */
export interface ResolvedPrincipal {
  principal: Principal;
  shown: Omit<ReportedPrincipal, 'protocols'>;
  /** Two principals with one of these in common are the same caller. */
  identities: unknown[];
}

/** The named principals in the config's order, then the anonymous one if HTTP calls for it. */
export async function resolvePrincipals(
  context: Context,
): Promise<{ callers: ResolvedPrincipal[]; missing: Map<string, MissingCredentials> }> {
  const { config } = context;
  context.secrets.callers.push(...Object.keys(config.principals));
  requireOneSpelling(config);
  const callers: ResolvedPrincipal[] = [];
  const missing = new Map<string, MissingCredentials>();
  const declared = declaredAnonymous(context);
  for (const [name, own] of Object.entries(config.principals)) {
    if (own === declared) continue;
    try {
      const caller = await within(context.label, () => resolvePrincipal(name, own, context));
      const twin = twinOf(caller, callers);
      if (twin) throw keyError(['principals', name], `has the same credentials at the same endpoint as "${twin}"`);
      callers.push(caller);
    } catch (error) {
      if (!(error instanceof MissingCredentials)) throw error;
      missing.set(name, error);
    }
  }
  const anonymous = await anonymousPrincipal(callers, declared, context);
  const twin = anonymous && twinOf(anonymous, callers);
  if (declared && twin)
    throw keyError(['principals', 'anonymous'], `is the same caller as "${twin}", who has no credentials either`);
  return { callers: anonymous && !twin ? [...callers, anonymous] : callers, missing };
}

async function resolvePrincipal(name: string, own: PrincipalConfig, context: Context): Promise<ResolvedPrincipal> {
  const unset = context.unset.filter(({ path }) => path[1] === name);
  if (unset.length > 0) throw new KeyError(unset);
  const { endpoint, shown, identities } = await reach(name, own, context);
  const { hidden = {}, visible = {}, denied, tenant, owns } = own;
  const refused = own.refused?.map(({ tool, arguments: given = {} }) => ({ tool, arguments: given }));
  const principal = { name, endpoint, hidden, visible, denied, tenant, owns, refused };
  return { principal, shown: { name, ...shown }, identities };
}

/** `Acme` beside `acme` would make two colleagues strangers, and all that they share a leak. */
function requireOneSpelling({ principals }: Config): void {
  const spellings = new Map<string, string>();
  for (const [name, { tenant }] of Object.entries(principals)) {
    if (tenant === undefined) continue;
    const first = remember(spellings, tenant.normalize('NFKC').toLowerCase(), () => tenant);
    if (first !== tenant)
      throw keyError(
        ['principals', name, 'tenant'],
        `is another spelling of "${first}". Write it the same, or name another tenant`,
      );
  }
}

const twinOf = ({ identities }: ResolvedPrincipal, others: readonly ResolvedPrincipal[]): string | undefined =>
  others.find((other) => other.identities.some((one) => identities.some((own) => isDeepStrictEqual(one, own))))
    ?.principal.name;

/** With a way of its own to log in or to reach the server, `anonymous` is a name like any other. */
function declaredAnonymous({ config, unset }: Context): PrincipalConfig | undefined {
  const { anonymous } = config.principals;
  const ownWay = [...httpKeys, ...stdioKeys, 'server' as const].some((key) => anonymous?.[key]);
  return config.command || ownWay || unset.some(({ path }) => path[1] === 'anonymous') ? undefined : anonymous;
}

async function anonymousPrincipal(
  named: readonly ResolvedPrincipal[],
  declared: PrincipalConfig | undefined,
  context: Context,
): Promise<ResolvedPrincipal | undefined> {
  const { config } = context;
  const endpoints = named.map(({ principal }) => principal.endpoint).filter((endpoint) => 'url' in endpoint);
  const [first] = endpoints;
  if (!first && !declared) return undefined;
  if (declared?.tenant) throw keyError(['principals', 'anonymous', 'tenant'], 'a caller without credentials has none');
  const reached = config.url || config.fetch ? config : first;
  if (!reached) throw keyError(['principals', 'anonymous'], 'needs a url at the top of the config');
  const url = withoutCredentials(reached.url ?? inProcessUrl);
  // It trusts what the others trust, and has none of the credentials at the top of the config.
  const tls = context.tls ?? (first?.tls?.ca && { ca: first.tls.ca });
  const bare: Config = { url, fetch: reached.fetch, tls: { ca: config.tls?.ca }, principals: {} };
  if (!bare.fetch && endpoints.some((other) => other.tls?.cert) && !(await connects({ url, tls }, context)))
    return undefined;
  let name = 'anonymous';
  while (!declared && Object.hasOwn(config.principals, name)) name += '_';
  const caller = await resolvePrincipal(name, { ...declared, login: false }, { ...context, config: bare, tls });
  return { ...caller, principal: { ...caller.principal, anonymous: true, added: !declared } };
}

/** A server that demands a client certificate shuts out an anonymous caller before any request. */
async function connects({ url, tls }: Pick<HttpEndpoint, 'url' | 'tls'>, { limits }: Context): Promise<boolean> {
  const answers = (): Promise<boolean> =>
    overNetwork({ method: 'GET', url, headers: {}, signal: AbortSignal.timeout(limits.requestMs) }, tls).then(
      ({ body }) => Boolean(body.destroy()),
      () => false,
    );
  // One dropped connection may be chance.
  return (await answers()) || (await answers()) || answers();
}
