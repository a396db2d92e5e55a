import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Awaitable } from '../deadline.js';
import { authenticationRequired, identify } from '../policy/identify.js';
import { assertKeys } from '../policy/keys.js';
import type { Principal } from '../policy/principal.js';
import { INVALID_REQUEST, RpcError } from '../protocol/errors.js';
import type { Service } from '../state/service.js';
import { type Channel, fetchChannel, nodeChannel, type RequestHead } from './channel.js';
import { serveEndpoint } from './endpoint.js';
import { challenge, metadataPath, type OAuthOptions, resourceMetadata } from './oauth.js';
import { compileOrigins, type OriginOptions } from './origins.js';
import { createReply } from './reply.js';

/** How to serve over HTTP. */
export interface HandlerOptions<Server> extends OriginOptions {
  /**
   * Says who sent a request, or refuses it with a 401 by returning nothing or throwing. Throwing `Unavailable`, or
   * hanging, gives a 503. It is asked for every request, and again before anything is delivered on an open stream.
   */
  authenticate(request: RequestHead, server: Server): Awaitable<Principal | undefined | null>;
  oauth?: OAuthOptions;
}

/** Serves each server at its route. */
export interface HttpHandler {
  /** For `http.createServer`, or as middleware: a request for another path goes to `next`. */
  node(request: IncomingMessage, response: ServerResponse, next?: () => void): void;
  /** For frameworks built on `Request` and `Response`. */
  fetch(request: Request): Promise<Response>;
  /** Ends the notification streams, which would keep an HTTP server from closing. */
  close(): Promise<void>;
}

interface Routed {
  readonly id: string;
  readonly name: string;
  readonly route: string;
}

export interface Mount<Server> {
  server: Server;
  service: Service;
  /** The scope that a first login asks for. */
  leastScope(): string | undefined;
}

export function serveOverHttp<Server extends Routed>(
  mounts: readonly Mount<Server>[],
  options: HandlerOptions<Server>,
): HttpHandler {
  assertKeys(options, ['authenticate', 'oauth', 'allowedHosts', 'allowedOrigins'], 'The HTTP handler');
  const { authenticate, oauth } = options;
  if (typeof authenticate !== 'function') throw new TypeError('Serving over HTTP needs an "authenticate" function.');
  const routes = routesOf(mounts);
  const documents = new Map(oauth && mounts.map((mount) => [metadataPath(mount.server.route), mount]));
  const origins = compileOrigins(options, oauth?.origin);
  for (const { service } of mounts) service.state.follow();

  async function handle(channel: Channel, path: string): Promise<void> {
    const { head } = channel;
    const reply = createReply(channel);
    const problem = origins.problem(head);
    if (problem) return reply.fail(403, new RpcError(INVALID_REQUEST, problem));
    Object.assign(reply.headers, origins.cors(head));
    if (head.method === 'OPTIONS') return reply.end(204);

    const described = documents.get(path);
    if (oauth && described) {
      return reply.end(200, resourceMetadata(oauth, { ...described.server, scope: described.leastScope() }));
    }
    const mount = routes.get(path);
    if (!mount) return reply.fail(404, new RpcError(INVALID_REQUEST, 'No MCP server has this route'));

    const { server, service } = mount;
    const reauthenticate = (): Promise<Principal | undefined> =>
      identify({ limits: service.state.limits, log: service.log }, () => authenticate(head, server));
    let principal: Principal | undefined;
    try {
      principal = await reauthenticate();
    } catch (error) {
      service.refused?.('unavailable');
      return reply.fail(503, service.explain(error));
    }
    if (!principal) {
      const error = head.headers.has('authorization') ? 'invalid_token' : undefined;
      reply.headers['www-authenticate'] = challenge(oauth, server.route, { error, scope: oauth && mount.leastScope() });
      service.refused?.('authentication_required');
      return reply.fail(401, authenticationRequired());
    }
    function stepUp(scope: string): void {
      reply.headers['www-authenticate'] = challenge(oauth, server.route, { error: 'insufficient_scope', scope });
    }
    await serveEndpoint({ service, channel, reply, principal, reauthenticate, challenge: oauth && stepUp });
  }

  /** Express takes the path that a handler is mounted under off `url`. A token's audience is always the whole path. */
  function pathOf({ url = '', originalUrl = url }: { url?: string; originalUrl?: string }): string {
    const [whole = '', relative = ''] = [originalUrl, url].map((target) => target.split('?', 1)[0]);
    if (!oauth) return routes.has(whole) ? whole : relative;
    if (!routes.has(whole)) {
      const message = `With "oauth", ${whole} is not served. Make it the server's route, and mount the handler at the root.`;
      routes.get(relative)?.service.log({ level: 'error', event: 'mounted_under_path', message });
    }
    return whole;
  }

  return {
    node(request, response, next) {
      const path = pathOf(request);
      if (next && !routes.has(path) && !documents.has(path)) return next();
      const handling = (async () => handle(nodeChannel(request, response), path))();
      // Only a request line or header that is not HTTP gets here.
      handling.catch(() => (response.headersSent ? response.destroy() : response.writeHead(400).end()));
    },
    fetch: (request) =>
      new Promise((resolve, reject) => {
        handle(fetchChannel(request, resolve), new URL(request.url).pathname).catch(reject);
      }),
    async close() {
      for (const { service } of mounts) service.state.streams.endAll();
      await Promise.all(mounts.map(({ service }) => service.state.release()));
    },
  };
}

function routesOf<Server extends Routed>(mounts: readonly Mount<Server>[]): Map<string, Mount<Server>> {
  const routes = new Map<string, Mount<Server>>();
  for (const mount of mounts) {
    const { id, route } = mount.server;
    const rival = routes.get(route)?.server.id;
    if (rival !== undefined) throw new Error(`Servers "${rival}" and "${id}" both have the route ${route}.`);
    if (mounts.some((other) => other !== mount && other.server.id === id))
      throw new Error(`Two servers have the id "${id}".`);
    routes.set(route, mount);
  }
  return routes;
}
