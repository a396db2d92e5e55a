import {
  errorResponse,
  internalError,
  type Link,
  Refusal,
  RpcError,
  type Service,
  StatusError,
  toRpcError,
} from '@mcp-exposure/adapter/filter';
import type { Login } from '../callers/login.js';
import { UpstreamFailure } from '../upstream/failures.js';
import { classify } from './classify.js';
import { connect, type Relay } from './context.js';
import { outgoing } from './outgoing.js';
import { serve } from './serve.js';
import { watch } from './streams.js';

/** The gateway sends the first itself, and the others name ids and tokens that only it can translate. */
const NOT_PASSED_ON = /^notifications\/(initialized|cancelled|progress)$/;

/** The gateway, as the adapter's HTTP and stdio mounts see it. */
export function createService(relay: Relay, login: Login): Service {
  const { filter, connections } = relay;
  const { log } = filter;

  function explain(error: unknown): RpcError {
    if (error instanceof RpcError) return error;
    if (error instanceof Refusal) return toRpcError(error);
    log({ level: 'error', event: 'request_failed', message: 'A request failed.', error });
    return toRpcError(internalError());
  }

  async function fail(error: unknown, link: Link, method?: string): Promise<never> {
    if (!(error instanceof UpstreamFailure)) throw error;
    const { status, reason, message, detail, headers } = error;
    if (status >= 500) log({ level: 'error', event: reason, message: `${message} ${detail}`.trim() });
    if (!error.audited) filter.audit({ principalId: link.principal.id, method, outcome: 'refused', reason });
    if (status === 404 && link.headers) await link.session?.end();
    const challenge = headers['www-authenticate'] ?? (status === 401 ? 'Bearer realm="mcp"' : undefined);
    if (!challenge) throw error;
    const own = { ...headers, 'www-authenticate': login.challenge(challenge, link.headers?.get('host')) };
    throw Object.assign(new StatusError(error.code, message, error.data), { status, headers: own });
  }

  return {
    state: filter.state,
    log,
    classify,
    explain,
    refused: (reason, principal) => filter.audit({ principalId: principal?.id, outcome: 'refused', reason }),
    async answer(request, modern, link) {
      try {
        const result = await serve(relay, request, modern, link);
        return link.signal.aborted ? undefined : { jsonrpc: '2.0', id: request.id, result };
      } catch (error) {
        if (link.signal.aborted) return undefined;
        return error instanceof StatusError
          ? fail(error, link, request.method)
          : errorResponse(request.id, explain(error));
      }
    },
    watch: (link, onReady) => watch(relay, link, onReady).catch((error: unknown) => fail(error, link)),
    async notified({ method = '', params }, link) {
      if (!link.session?.extra || NOT_PASSED_ON.test(method) || !filter.takes(method)) return;
      if (params?.taskId !== undefined) return;
      const sent = outgoing(method, params, relay.current().config.upstream.forward?.meta);
      await connect(relay, link)
        .connection.notify({ method, params: sent })
        .catch((error: unknown) => fail(error, link, method));
    },
    ended: (link) => connections.drop(connect(relay, link).key, true),
  };
}
