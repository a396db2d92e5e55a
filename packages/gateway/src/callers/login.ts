import type { GatewayConfig } from '../config/types.js';
import { discard, readText } from '../upstream/body.js';
import type { Network } from '../upstream/network.js';
import type { Route } from '../upstream/route.js';

export const ROUTE = '/mcp';
const RESOURCE = '/.well-known/oauth-protected-resource';
/** For a server that is its own authorization server, which a client of 2025-03-26 looks for at the same origin. */
const ISSUER = /^\/\.well-known\/(oauth-authorization-server|openid-configuration)(\/[\w/-]*)?$/;
const WAIT_MS = 10_000;

/** Lets a client log in to the upstream through the gateway. */
export interface Login {
  /** The upstream's challenge, pointing to the gateway for the metadata that only the gateway can reach. */
  challenge(upstream: string, host?: string | null): string;
  describes(path: string): boolean;
  /** The upstream's document at this path. Nothing if it has none. */
  metadata(path: string, host?: string | null): Promise<object | undefined>;
}

export function createLogin(current: () => { config: GatewayConfig; route: Route }, network: Network): Login {
  /** Where the last challenge said that the upstream keeps its metadata. */
  let named: string | undefined;
  const originAt = (host?: string | null): string =>
    new URL(current().config.origin ?? `http://${URL.canParse(`http://${host}`) ? host : 'localhost'}`).origin;

  async function read(url: URL): Promise<Record<string, unknown> | undefined> {
    const { origin, pathname, search } = url;
    const signal = AbortSignal.timeout(WAIT_MS);
    const request = { origin, path: pathname + search, method: 'GET', headers: { accept: 'application/json' }, signal };
    const response = await network.to(url, current().route.tls).request(request);
    return response.statusCode === 200 ? JSON.parse(await readText(response)) : void discard(response);
  }

  return {
    challenge: (upstream, host) =>
      upstream.replace(/(resource_metadata=)"?([^",\s]+)"?/, (whole, key: string, given: string) => {
        const { url = '' } = current().route;
        if (!URL.canParse(given, url) || new URL(given, url).origin !== new URL(url).origin) return whole;
        named = given;
        return `${key}"${originAt(host)}${RESOURCE}${ROUTE}"`;
      }),
    describes: (path) =>
      current().route.passesCredential && ([RESOURCE, RESOURCE + ROUTE].includes(path) || ISSUER.test(path)),
    async metadata(path, host) {
      const upstream = new URL(current().route.url as string);
      if (ISSUER.test(path)) return read(new URL(path, upstream));
      for (const place of new Set([named ?? RESOURCE + upstream.pathname, RESOURCE])) {
        const document = await read(new URL(place, upstream));
        // A client refuses metadata that is about another URL than the one that it called.
        if (document) return { ...document, resource: originAt(host) + ROUTE };
      }
      return undefined;
    },
  };
}
