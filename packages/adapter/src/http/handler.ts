import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Awaitable } from '../deadline.js';
import { authenticationRequired, identify } from '../policy/identify.js';
import type { Principal } from '../policy/principal.js';
import { assertKeys } from '../policy/visibility.js';
import { INVALID_REQUEST, RpcError } from '../protocol/errors.js';
import type { Binding } from '../server/binding.js';
import { runtimeOf, type Server } from '../server/define.js';
import type { Runtime } from '../server/runtime.js';
import { createSessions } from '../state/sessions.js';
import { type Channel, fetchChannel, nodeChannel, type RequestHead } from './channel.js';
import { serveEndpoint } from './endpoint.js';
import { challenge, metadataPath, type OAuthOptions, resourceMetadata } from './oauth.js';
import { compileOrigins, type OriginOptions } from './origins.js';
import { createReply } from './reply.js';

/** How to serve over HTTP. */
export interface HttpOptions extends OriginOptions {
  /**
   * Says who sent a request, or refuses it with a 401 by returning nothing or throwing. It is asked for every request,
   * and again before anything is delivered on an open stream.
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

export function serveOverHttp(
  binding: Binding,
  servers: Server | readonly Server[],
  options: HttpOptions,
): HttpHandler {
  assertKeys(options, ['authenticate', 'oauth', 'allowedHosts', 'allowedOrigins'], 'The HTTP handler');
  const { authenticate, oauth } = options;
  if (typeof authenticate !== 'function') throw new TypeError('Serving over HTTP needs an "authenticate" function.');
  const routes = routesOf([servers].flat());
  const runtimes = [...routes.values()];
  const documents = new Map(
    oauth && runtimes.map((one) => [metadataPath(one.server.route), resourceMetadata(oauth, one)]),
  );
  const origins = compileOrigins(options, oauth?.origin);

  async function handle(channel: Channel, path: string): Promise<void> {
    const { head } = channel;
    const reply = createReply(channel);
    const problem = origins.problem(head);
    if (problem) return reply.fail(403, new RpcError(INVALID_REQUEST, problem));
    Object.assign(reply.headers, origins.cors(head));
    if (head.method === 'OPTIONS') return reply.end(204);
    if (documents.has(path)) return reply.end(200, documents.get(path));

    const runtime = routes.get(path);
    if (!runtime) return reply.fail(404, new RpcError(INVALID_REQUEST, 'No MCP server has this route'));
    const { server, store, limits } = runtime;
    const reauthenticate = (): Promise<Principal | undefined> => identify(runtime, () => authenticate(head, server));
    const principal = await reauthenticate();
    if (!principal) {
      reply.headers['www-authenticate'] = challenge(oauth, server.route, head.headers.has('authorization'));
      return reply.fail(401, authenticationRequired());
    }
    const sessions = createSessions(store, server.id, limits.sessionMs);
    await serveEndpoint({ binding, runtime, sessions, channel, reply, principal, reauthenticate });
  }

  return {
    node(request, response, next) {
      const path = pathOf((request as { originalUrl?: string }).originalUrl ?? request.url ?? '');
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
      for (const { streams } of runtimes) for (const end of streams) end();
      await Promise.all(runtimes.map(({ events }) => events.close()));
    },
  };
}

function pathOf(target: string): string {
  return target.split('?', 1)[0] ?? '';
}

function routesOf(servers: readonly Server[]): Map<string, Runtime> {
  const routes = new Map<string, Runtime>();
  for (const server of servers) {
    const runtime = runtimeOf(server);
    const rival = routes.get(server.route)?.server.id;
    if (rival !== undefined)
      throw new Error(`Servers "${rival}" and "${server.id}" both have the route ${server.route}.`);
    if (servers.some((other) => other !== server && other.id === server.id)) {
      throw new Error(`Two servers have the id "${server.id}".`);
    }
    routes.set(server.route, runtime);
  }
  return routes;
}
