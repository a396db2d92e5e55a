import type { HttpHandler } from '@mcp-exposure/adapter';
import { type Service, serveOverHttp } from '@mcp-exposure/adapter/filter';
import { type Login, ROUTE } from './callers/login.js';
import { messageOf } from './config/problems.js';
import type { Core } from './core.js';

const HEALTH = '/health';
const HEADERS = { 'content-type': 'application/json', 'cache-control': 'no-store' };
const EVERY_INTERFACE = /^(0\.0\.0\.0|\[::\])$/;

/** The MCP endpoint, the health route and the upstream's login metadata. `address` is where it listens, if it knows. */
export function createHandler(core: Core, service: Service, login: Login, address?: URL): HttpHandler {
  const { filter } = core;
  const { jwt, id = 'gateway', origin: given, allowedHosts, allowedOrigins } = core.current().config;
  const reachable = address && !EVERY_INTERFACE.test(address.hostname) ? address.origin : undefined;
  const audience = /^https?:\/\//.test(jwt?.audience ?? '') ? jwt?.audience : undefined;
  const origin = new URL(given ?? reachable ?? audience ?? address ?? 'http://localhost');

  const mount = {
    server: { id, name: id, route: ROUTE },
    service,
    leastScope: () => core.current().config.jwt?.scopes?.read,
  };
  const endpoint = serveOverHttp([mount], {
    authenticate: ({ headers }) => core.current().callers.identify(headers),
    allowedHosts: allowedHosts ?? ['localhost', '127.0.0.1', '[::1]', origin.host, new URL(reachable ?? origin).host],
    allowedOrigins,
    oauth: jwt && { origin: origin.origin, authorizationServers: [jwt.issuer] },
  });

  async function document(path: string, host?: string | null): Promise<[status: number, body: object]> {
    try {
      if (path === HEALTH) return [200, { status: 'ok', paused: (await filter.state.settingsFor()).paused }];
      const found = await login.metadata(path, host);
      return found ? [200, found] : [404, { error: 'not_found' }];
    } catch (error) {
      filter.log({ level: 'error', event: 'request_failed', message: `${path} failed: ${messageOf(error)}` });
      return path === HEALTH ? [503, { status: 'store_unavailable' }] : [502, { error: 'upstream_unavailable' }];
    }
  }
  const isOwn = (method: string | undefined, path: string): boolean =>
    (method === 'GET' || method === 'HEAD') && (path === HEALTH || login.describes(path));

  return {
    node(request, response, next) {
      const path = request.url?.split('?', 1)[0] ?? '';
      if (!isOwn(request.method, path)) return endpoint.node(request, response, next);
      void document(path, request.headers.host).then(([status, body]) =>
        response.writeHead(status, HEADERS).end(JSON.stringify(body)),
      );
    },
    async fetch(request) {
      const { pathname, host } = new URL(request.url);
      if (!isOwn(request.method, pathname)) return endpoint.fetch(request);
      const [status, body] = await document(pathname, host);
      return new Response(JSON.stringify(body), { status, headers: HEADERS });
    },
    close: endpoint.close,
  };
}
