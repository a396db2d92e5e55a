import type { ServerOptions } from './options.js';
import { createRuntime, type Runtime } from './runtime.js';
import type { Server } from './server.js';

const runtimes = new WeakMap<Server, Runtime>();

/**
 * Makes a server from a registry and a policy.
 *
 * @throws If the options contradict each other, or a rule nearly names something that is registered.
 * @example
 * ```js
 * const server = defineServer({ id: 'shop', registry, policy: { tier: 'write', tools: { deny: ['debug-*'] } } });
 * ```
 */
export function defineServer(options: ServerOptions): Server {
  const runtime = createRuntime(options);
  runtimes.set(runtime.server, runtime);
  return runtime.server;
}

export function runtimeOf(server: Server): Runtime {
  const runtime = runtimes.get(server);
  if (!runtime) throw new TypeError('Expected a server made by defineServer().');
  return runtime;
}
