import { withKnownBlocks } from '../protocol/blocks.js';
import { MISSING_CLIENT_CAPABILITY, RpcError, toRpcError } from '../protocol/errors.js';
import { errorResponse, type Params, type RpcRequest, type RpcResponse } from '../protocol/message.js';
import { type Json, METHODS } from '../protocol/methods.js';
import { type Peer, peerOfHandshake, peerOfRequest } from '../protocol/peer.js';
import type { Link } from '../state/service.js';
import type { Binding, Job } from './binding.js';
import { CAPABILITIES, dispatch, serves } from './dispatch.js';
import type { Runtime } from './runtime.js';
import { type Incoming, toRefusal } from './turn.js';

/** Answers one request. Resolves to nothing as soon as it is aborted, whatever its handler goes on to do. */
export function answer(
  binding: Binding,
  runtime: Runtime,
  request: RpcRequest,
  modern: boolean,
  link: Link,
): Promise<RpcResponse | undefined> {
  let open = !link.signal.aborted;
  const incoming: Incoming = {
    ...link,
    id: request.id,
    params: request.params ?? ({} as Params),
    modern,
    peer: peerOf(request, modern, link),
    // A timer that a handler left behind must not write to a finished response.
    send: (message) => open && link.send(message),
  };

  return new Promise((resolve) => {
    function finish(response?: RpcResponse): void {
      open = false;
      resolve(response);
    }
    if (!open) return finish();
    link.signal.addEventListener('abort', () => finish());
    respond(binding, runtime, request, incoming).then(finish, (error: unknown) =>
      finish(errorResponse(request.id, toProtocolError(error, runtime))),
    );
  });
}

export function toProtocolError(error: unknown, runtime: Runtime): RpcError {
  return error instanceof RpcError ? error : toRpcError(toRefusal(error, runtime, 'A request'));
}

async function respond(
  binding: Binding,
  runtime: Runtime,
  request: RpcRequest,
  incoming: Incoming,
): Promise<RpcResponse> {
  const { name, description } = runtime.server;
  const { method } = request;
  const info = { name, version: runtime.options.version ?? '0.0.0', description };
  const job: Job = { request, modern: incoming.modern, info, capabilities: CAPABILITIES };

  if (method === (incoming.modern ? 'server/discover' : 'initialize')) {
    return binding.answer({ ...job, ...(await dispatch(runtime, incoming, method)) });
  }
  if (!serves(method)) return binding.answer(job);

  // Up to 2025-11-25, an SDK has nothing to check in a list without params and nothing to add to its result.
  if (!incoming.modern && METHODS.get(method)?.lists && Object.keys(incoming.params).length === 0) {
    return { jsonrpc: '2.0', id: request.id, result: (await dispatch(runtime, incoming, method)) as Json };
  }

  let handled = false;
  const response = await binding.answer({
    ...job,
    async handle() {
      const result = await dispatch(runtime, incoming, method);
      handled = true;
      return withKnownBlocks(result, incoming.peer.version);
    },
  });
  // The SDK rejected a handler's result. Why is the operator's business, unless the client lacks a capability.
  if (handled && response.error && response.error.code !== MISSING_CLIENT_CAPABILITY)
    throw new Error(response.error.message);
  return response;
}

function peerOf({ method, params }: RpcRequest, modern: boolean, { session, headers }: Link): Peer {
  if (modern) return peerOfRequest(params?._meta);
  if (method === 'initialize') return peerOfHandshake(params);
  const peer = session?.peer ?? { capabilities: [], logLevel: 'debug' };
  return { ...peer, version: headers?.get('mcp-protocol-version') ?? peer.version };
}
