import { existsSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { HttpEndpoint, Principal, StdioEndpoint } from '@mcp-exposure/probe';
import { credentialsOf } from '../credentials/headers.js';
import { noteServed } from '../credentials/served.js';
import { readTls, tlsFiles } from '../credentials/tls.js';
import { liftUserinfo } from '../credentials/url.js';
import { shownPath } from '../files.js';
import type { ReportedPrincipal } from '../report.js';
import type { Context } from './context.js';
import { readServerEntry, type ServerEntry } from './editors.js';
import { keyError } from './problems.js';
import type { EndpointConfig, PrincipalConfig } from './types.js';

interface Reached {
  endpoint: Principal['endpoint'];
  shown: Omit<ReportedPrincipal, 'name' | 'protocols'>;
  identities: unknown[];
}

export const inProcessUrl = 'http://localhost/mcp';
export const httpKeys = ['url', 'fetch', 'headers', 'token', 'oauth', 'login', 'tls'] as const;
export const stdioKeys = ['command', 'args', 'env', 'cwd'] as const;

/** What a principal's own keys vary: an editor's entry, or the keys at the top of the config. */
export async function baseOf(own: PrincipalConfig, { config, directory, secrets }: Context): Promise<ServerEntry> {
  if (config.command && (config.url || config.fetch))
    throw keyError(['command'], `cannot be used together with ${config.url ? 'url' : 'fetch'}; keep one`);
  if (own.server) return readServerEntry(own.server, own, directory, secrets);
  if (!config.server) return config;
  const clash = [...stdioKeys, 'fetch' as const].find((key) => config[key]);
  if (clash) throw keyError([clash], 'cannot be used together with server; put it under a principal');
  const entry = await readServerEntry(config.server, own, directory, secrets);
  return config.url ? { url: config.url, headers: entry.headers } : entry;
}

/** How a principal reaches its server, with its first credentials fetched. */
export async function reach(name: string, own: PrincipalConfig, context: Context): Promise<Reached> {
  const at = ['principals', name];
  const base = await baseOf(own, context);
  const overHttp = Boolean(own.url || own.fetch || (!own.command && (base.url || base.fetch)));
  if (!overHttp && !own.command && !base.command)
    throw keyError(at, 'needs a url or a command, of its own or at the top of the config');
  const stray = (overHttp ? stdioKeys : httpKeys).find((key) => own[key] !== undefined);
  if (stray) throw keyError([...at, stray], `does not apply to a server reached by ${overHttp ? 'url' : 'command'}`);
  return (overHttp ? reachHttp : reachStdio)(name, own, base, context);
}

async function reachHttp(name: string, own: PrincipalConfig, base: ServerEntry, context: Context): Promise<Reached> {
  const { secrets } = context;
  const { fetch = base.fetch, url: written = base.url ?? inProcessUrl, token, oauth } = own;
  const { url } = liftUserinfo(written);
  secrets.url(written, name);
  const given = typeof own.headers === 'function' ? own.headers : overlay(base.headers, own.headers);
  const tls = await readTls(name, own.tls, context);
  const endpoint: HttpEndpoint = {
    url,
    fetch,
    tls,
    received: (headers) => noteServed(headers, secrets),
    ...(await credentialsOf(name, { ...own, url: written, headers: given }, { ...context, tls })),
  };
  const headers = await endpoint.headers();
  const where = { url, fetch, cert: tls?.cert };
  return {
    endpoint,
    shown: {
      url: secrets.url(url, name),
      headers: secrets.headers(headers, name),
      ...(fetch && { inProcess: true }),
      ...(tls && { tls: tlsFiles(own.tls, context) }),
    },
    // One OAuth client gets a different token each time, and is still one caller.
    identities: [{ ...where, headers }, ...(token || oauth ? [{ ...where, given, token, oauth }] : [])],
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
