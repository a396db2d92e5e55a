import { type HandlerOptions, type HttpHandler, serveOverHttp } from '../http/handler.js';
import type { RpcResponse } from '../protocol/message.js';
import type { Service } from '../state/service.js';
import { type StdioOptions, serveOverStdio } from '../stdio/serve.js';
import { answer, toProtocolError } from './answer.js';
import type { Binding } from './binding.js';
import { runtimeOf } from './define.js';
import type { Server } from './server.js';
import { watchSession } from './subscriptions.js';

/** How to serve over HTTP. */
export interface HttpOptions extends HandlerOptions<Server> {}

/** For a test rig, to see what its servers answer. */
export const observers = new WeakMap<Server, (response?: RpcResponse) => RpcResponse | undefined>();

function serviceOf(binding: Binding, server: Server): Service {
  const runtime = runtimeOf(server);
  return {
    state: runtime.state,
    log: runtime.log,
    classify: binding.classify,
    answer: (request, modern, link) => answer(binding, runtime, request, modern, link).then(observers.get(server)),
    watch: (link, onReady) => watchSession(runtime, link, onReady),
    refused: (reason, principal) =>
      runtime.filter.audit({ principalId: principal?.id, siteId: principal?.siteId, outcome: 'refused', reason }),
    explain: (error) => toProtocolError(error, runtime),
  };
}

export function mountOnHttp(binding: Binding, servers: Server | readonly Server[], options: HttpOptions): HttpHandler {
  const mounts = [servers].flat().map((server) => ({
    server,
    service: serviceOf(binding, server),
    leastScope: () => runtimeOf(server).filter.policy.scopes.read,
  }));
  return serveOverHttp(mounts, options);
}

export async function mountOnStdio(binding: Binding, server: Server, options: StdioOptions): Promise<void> {
  await serveOverStdio(serviceOf(binding, server), options);
}
