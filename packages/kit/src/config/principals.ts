import { existsSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { HttpEndpoint, Principal, StdioEndpoint } from '@mcp-exposure/probe';
import { credentialsOf } from '../credentials/headers.js';
import { liftUserinfo, withoutCredentials } from '../credentials/url.js';
import { shownPath } from '../files.js';
import type { ReportedPrincipal } from '../report.js';
import type { Context } from './context.js';
import { keyError } from './problems.js';
import { readServerEntry, type ServerEntry } from './server-entry.js';
import type { Config, EndpointConfig, PrincipalConfig } from './types.js';

/** A principal as the runner needs it, and as a report may show it. */
export interface Caller {
  principal: Principal;
  shown: Omit<ReportedPrincipal, 'protocols'>;
  /** Two callers with one of these in common are the same caller. */
  identities: unknown[];
}

type Reached = Pick<Caller, 'identities'> & { endpoint: Principal['endpoint']; shown: Omit<Caller['shown'], 'name'> };

const inProcessUrl = 'http://localhost/mcp';
const httpKeys = ['url', 'fetch', 'headers', 'token', 'oauth'] as const;
const stdioKeys = ['command', 'args', 'env', 'cwd'] as const;

/** The named principals in the config's order, then the anonymous one if HTTP calls for it. */
export async function resolveCallers(context: Context): Promise<Caller[]> {
  const { config } = context;
  context.secrets.callers.push(...Object.keys(config.principals));
  if (config.command && (config.url || config.fetch))
    throw keyError(['command'], `cannot be used together with ${config.url ? 'url' : 'fetch'}; keep one`);
  const callers: Caller[] = [];
  const declared = declaredAnonymous(config);
  for (const [name, own] of Object.entries(config.principals)) {
    if (own === declared) continue;
    const caller = await resolveCaller(name, own, context);
    const twin = callers.find((other) => same(other, caller))?.principal.name;
    if (twin !== undefined)
      throw keyError(['principals', name], `has the same credentials at the same endpoint as "${twin}"`);
    callers.push(caller);
  }
  const anonymous = await anonymousCaller(callers, declared, context);
  const twin = anonymous && callers.find((caller) => same(caller, anonymous))?.principal.name;
  if (declared && twin !== undefined)
    throw keyError(['principals', 'anonymous'], `is the same caller as "${twin}", who has no credentials either`);
  return anonymous && twin === undefined ? [...callers, anonymous] : callers;
}

/** With a way of its own to log in or to reach the server, `anonymous` is a name like any other. */
function declaredAnonymous({ principals: { anonymous }, command }: Config): PrincipalConfig | undefined {
  const ordinary = command || [...httpKeys, ...stdioKeys, 'server' as const].some((key) => anonymous?.[key]);
  return ordinary ? undefined : anonymous;
}

const same = (a: Caller, b: Caller): boolean =>
  a.identities.some((one) => b.identities.some((other) => isDeepStrictEqual(one, other)));

async function anonymousCaller(
  named: readonly Caller[],
  declared: PrincipalConfig | undefined,
  context: Context,
): Promise<Caller | undefined> {
  const { config } = context;
  const first = named.map(({ principal }) => principal.endpoint).find((endpoint) => 'url' in endpoint);
  if (!first && !declared) return undefined;
  if (declared?.tenant) throw keyError(['principals', 'anonymous', 'tenant'], 'a caller without credentials has none');
  const reached = config.url || config.fetch ? config : first;
  const endpoint = reached && { url: withoutCredentials(reached.url ?? inProcessUrl), fetch: reached.fetch };
  let name = 'anonymous';
  while (!declared && Object.hasOwn(config.principals, name)) name += '_';
  const caller = await resolveCaller(name, { ...declared, ...endpoint }, context);
  return { ...caller, principal: { ...caller.principal, anonymous: true, added: !declared } };
}

async function resolveCaller(name: string, own: PrincipalConfig, context: Context): Promise<Caller> {
  const at = ['principals', name];
  const base: ServerEntry = own.server
    ? await readServerEntry(own.server, context.directory, context.secrets)
    : context.config;
  const overHttp = Boolean(own.url || own.fetch || (!own.command && (base.url || base.fetch)));
  if (!overHttp && !own.command && !base.command)
    throw keyError(at, 'needs a url or a command, of its own or at the top of the config');
  const stray = (overHttp ? stdioKeys : httpKeys).find((key) => own[key] !== undefined);
  if (stray) throw keyError([...at, stray], `does not apply to a server reached by ${overHttp ? 'url' : 'command'}`);

  const { endpoint, shown, identities } = overHttp
    ? await reachHttp(name, own, base, context)
    : reachStdio(name, own, base, context);
  const { hidden = {}, visible = {}, denied, tenant, owns } = own;
  const refused = own.refused?.map(({ tool, arguments: given = {} }) => ({ tool, arguments: given }));
  return {
    principal: { name, endpoint, hidden, visible, denied, tenant, owns, refused },
    shown: { name, ...shown },
    identities,
  };
}

async function reachHttp(name: string, own: PrincipalConfig, base: ServerEntry, context: Context): Promise<Reached> {
  const { secrets } = context;
  const { fetch = base.fetch, url: written = base.url ?? inProcessUrl, token, oauth } = own;
  const { url } = liftUserinfo(written);
  secrets.url(written, name);
  const given = typeof own.headers === 'function' ? own.headers : overlay(base.headers, own.headers);
  const endpoint: HttpEndpoint = {
    url,
    fetch,
    ...credentialsOf(name, { ...own, url: written, headers: given }, context),
  };
  const headers = await endpoint.headers();
  return {
    endpoint,
    shown: { url: secrets.url(url, name), headers: secrets.headers(headers, name), ...(fetch && { inProcess: true }) },
    // One OAuth client gets a different token each time, and is still one caller.
    identities: [{ url, fetch, headers }, ...(token || oauth ? [{ url, fetch, given, token, oauth }] : [])],
  };
}

function overlay(base: Record<string, string> = {}, own: Record<string, string> = {}): Record<string, string> {
  const replaced = new Set(Object.keys(own).map((header) => header.toLowerCase()));
  return {
    ...Object.fromEntries(Object.entries(base).filter(([header]) => !replaced.has(header.toLowerCase()))),
    ...own,
  };
}

function reachStdio(
  name: string,
  own: PrincipalConfig,
  base: EndpointConfig,
  { secrets, directory }: Context,
): Reached {
  const at = (key: keyof EndpointConfig): string[] => (own[key] || own.server ? ['principals', name, key] : [key]);
  const program = own.command ?? base.command ?? [];
  const cwd = resolve(directory, own.cwd ?? base.cwd ?? '.');
  if (!existsSync(cwd) || !statSync(cwd).isDirectory()) throw keyError(at('cwd'), `${shownPath(cwd)} is not a folder`);
  if (typeof program === 'string' && /\s/.test(program) && !existsSync(resolve(cwd, program)))
    throw keyError(at('command'), 'no shell splits it into words, so write it as a list: [node, server.js]');
  const command = [program, own.command ? [] : (base.args ?? []), own.args ?? []].flat();
  const endpoint: StdioEndpoint = { command, env: { ...base.env, ...own.env }, cwd };
  return {
    endpoint,
    shown: {
      command: secrets.command(command, name),
      env: secrets.env(endpoint.env, name),
      cwd: relative('.', cwd) || '.',
    },
    identities: [endpoint],
  };
}
