import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import type { Controls, HttpHandler, Log, Store } from '@mcp-exposure/adapter';
import { type Audit, serveOverStdio } from '@mcp-exposure/adapter/filter';
import { openAudit } from './audit.js';
import { ANONYMOUS } from './callers/callers.js';
import { createLogin, ROUTE } from './callers/login.js';
import { hasCallers } from './config/consistency.js';
import { type Loaded, load } from './config/load.js';
import { ConfigError, messageOf, refuse } from './config/problems.js';
import { addressOf } from './config/schema.js';
import type { GatewayConfig } from './config/types.js';
import { openCore } from './core.js';
import { createHandler } from './handler.js';
import { createService } from './relay/service.js';
import { watchConfig } from './reload.js';

/** What a program can give a gateway besides its config. */
export interface GatewayOptions {
  /** The operator's log. Default: JSON lines on stderr. */
  log?: Log;
  /** Hears each decision, as the `audit` file does. */
  audit?: Audit;
  /** In place of the config's `store`. */
  store?: Store;
}

/** A running gateway. As a handler it serves `/mcp`, `/health` and the metadata for logging in. */
export interface Gateway extends HttpHandler {
  /** Listens where the config says, or on 127.0.0.1:3000, and resolves to the endpoint's URL. */
  listen(): Promise<string>;
  /** Serves one client, as this caller of the config, and resolves when its input ends. */
  serveStdio(options?: { caller?: string; stdin?: Readable; stdout?: Writable }): Promise<void>;
  /** Reads the config file now. If it is wrong, this rejects and the old policy stays. */
  reload(): Promise<void>;
  /** Pause and switches. */
  controls: Pick<Controls, 'settings' | 'setPaused' | 'setEnabled' | 'reset'>;
  /** Ends every stream and every child, and stops listening. */
  close(): Promise<void>;
}

export const DEFAULT_LISTEN = '127.0.0.1:3000';
/** Requests that were piped in may have to wait for a child to start. */
const STDIO_GRACE_MS = 5000;

/**
 * Starts a gateway from a config, or from the path of a config file, which it then watches.
 *
 * @throws {@link ConfigError} If the config is wrong.
 * @example
 * ```js
 * const gateway = await createGateway({ upstream: { url: 'http://127.0.0.1:8000/mcp' }, deny: ['delete_*'] });
 * http.createServer(gateway.node).listen(3000, '127.0.0.1');
 * ```
 */
export async function createGateway(config: GatewayConfig | string, options: GatewayOptions = {}): Promise<Gateway> {
  return startGateway(load(config), () => load(config), options);
}

export async function startGateway(first: Loaded, read: () => Loaded, options: GatewayOptions): Promise<Gateway> {
  const file = openAudit(first);
  const audit: Audit = (event) => {
    file?.write(event);
    return options.audit?.(event);
  };
  const core = await openCore(first, { ...options, audit: file ? audit : options.audit }).catch((error: unknown) => {
    file?.close();
    throw error;
  });
  const login = createLogin(() => {
    const { config, callers } = core.current();
    return { config, route: callers.routeFor(ANONYMOUS) };
  }, core.network);
  const service = createService(core, login);
  const reloader = watchConfig(core, first, read);
  let server: Server | undefined;
  let handler: HttpHandler;

  async function close(): Promise<void> {
    reloader.stop();
    server?.close();
    await core.close();
    server?.closeAllConnections();
    file?.close();
  }

  try {
    await core.review(first);
    handler = createHandler(core, service, login);
  } catch (error) {
    await close();
    throw error;
  }

  return {
    node: (request, response, next) => handler.node(request, response, next),
    fetch: (request) => handler.fetch(request),
    controls: core.filter.state.controls,
    reload: reloader.reload,
    close,
    async listen() {
      const { host, port } = addressOf(first.config.listen ?? DEFAULT_LISTEN) as { host: string; port: number };
      server = createServer((request, response) => handler.node(request, response));
      // Longer than a load balancer's, which would otherwise send into a socket that is closing.
      server.keepAliveTimeout = 65_000;
      await once(server.listen(port, host.replace(/^\[|\]$/g, '')), 'listening').catch((error: unknown) =>
        refuse([{ path: ['listen'], cause: messageOf(error) }], first.locate),
      );
      const address = new URL(ROUTE, `http://${host}:${(server.address() as AddressInfo).port}`);
      handler = createHandler(core, service, login, address);
      return address.href;
    },
    async serveStdio({ caller, ...streams } = {}) {
      const { callers = {} } = first.config;
      if (caller === undefined ? hasCallers(first.config) : !Object.hasOwn(callers, caller)) {
        throw new ConfigError(
          `Over stdio, name one of the config's callers: ${Object.keys(callers).join(', ') || 'it has none'}.`,
        );
      }
      const principal = () => (caller === undefined ? ANONYMOUS : core.current().callers.named(caller));
      await serveOverStdio(service, { principal, ...streams }, STDIO_GRACE_MS);
    },
  };
}
