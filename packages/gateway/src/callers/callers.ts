import { DEFAULT_SCOPES, type Principal } from '@mcp-exposure/adapter/filter';
import { hasCallers } from '../config/consistency.js';
import type { Loaded } from '../config/load.js';
import type { Network } from '../upstream/network.js';
import { digest, type Route, routeOf, withHeaders } from '../upstream/route.js';
import { createVerifier } from './jwt.js';

export const ANONYMOUS: Principal = { id: 'anonymous' };

/** Who sent a request, and how the gateway stands in for them. */
export interface Callers {
  identify(headers: Headers): Promise<Principal | undefined>;
  named(name: string): Principal | undefined;
  routeFor(principal: Principal, headers?: Headers): Route;
  /** Each credential that the gateway itself can show the upstream. */
  routes: Route[];
}

export function createCallers(loaded: Loaded, network: Network): Callers {
  const { config } = loaded;
  const { jwt } = config;
  const callers = Object.entries(config.callers ?? {});
  const principals = new Map(callers.map(([id, { roles }]): [string, Principal] => [id, { id, roles }]));
  // By digest, so that how long a lookup takes says nothing about a token.
  const byToken = new Map(callers.flatMap(([id, { token }]) => (token ? [[digest(token), principals.get(id)]] : [])));
  const bySubject = new Map(callers.map(([id, { subject }]) => [subject, principals.get(id)]));
  const common = routeOf(loaded);
  const routes = new Map(callers.flatMap(([id, { upstream }]) => (upstream ? [[id, routeOf(loaded, id)]] : [])));
  const used = [...(jwt || callers.length === 0 ? [common] : []), ...callers.map(([id]) => routes.get(id) ?? common)];
  const verify = jwt && createVerifier(jwt, network, common.tls);
  const forwarded = (config.upstream.forward?.headers ?? []).map((name) => name.toLowerCase());

  function pick(headers: Headers | undefined, names: string[]): Record<string, string> {
    return Object.fromEntries(names.flatMap((name) => (headers?.has(name) ? [[name, String(headers.get(name))]] : [])));
  }

  async function fromJwt(token: string): Promise<Principal | undefined> {
    const claims = await verify?.(token);
    if (!claims) return undefined;
    const { id = `jwt:${claims.subject}`, roles = [] } = bySubject.get(claims.subject) ?? {};
    const clamps = jwt?.scopes || Object.values(DEFAULT_SCOPES).some((scope) => claims.scopes.includes(scope));
    return { id, roles: [...roles, ...claims.roles], ...(clamps && { scopes: claims.scopes }) };
  }

  /** The upstream knows who this is. To the gateway, a caller is all that it sends upstream. */
  function fromCredential(headers: Headers): Principal | undefined {
    // A server may take a scheme without a token for a match with a token that is not set.
    if (/^(bearer|basic)?$/i.test(headers.get('authorization') ?? 'none')) return undefined;
    const sent = pick(headers, ['authorization', ...forwarded]);
    return Object.keys(sent).length > 0 ? { id: `credential:${digest(sent).slice(0, 32)}` } : ANONYMOUS;
  }

  return {
    async identify(headers) {
      if (!hasCallers(config)) return fromCredential(headers);
      const token = /^bearer +(\S+)$/i.exec(headers.get('authorization') ?? '')?.[1];
      return token === undefined ? undefined : (byToken.get(digest(token)) ?? fromJwt(token));
    },
    routes: [...new Map(used.map((route) => [route.key, route])).values()],
    named: (name) => principals.get(name),
    routeFor({ id }, headers) {
      const route = routes.get(id) ?? common;
      return withHeaders(route, pick(headers, route.passesCredential ? ['authorization', ...forwarded] : forwarded));
    },
  };
}
