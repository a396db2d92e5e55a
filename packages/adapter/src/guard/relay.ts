import { randomUUID } from 'node:crypto';
import { INTERNAL_ERROR, RpcError } from '../protocol/errors.js';
import type { Id } from '../protocol/message.js';
import { type Json, METHODS, type Message } from '../protocol/methods.js';
import type { Envelope, Extra } from './sdk.js';

/** Hands requests to a server, and takes its answers back before any transport sees them. */
export interface Relay {
  /** Rejects with the server's error, or if the request is cancelled. A request without an id is the guard's own. */
  ask(request: Message, extra?: Extra): Promise<Json>;
  /** Takes a response. One that nothing waits for is dropped, since it has not been filtered. */
  settle(response: Envelope): void;
  /** The client's id for a request that the server knows by this one. `null` if it is the guard's own. */
  clientIdOf(id: Id): Id | null;
  /** Tells the server to stop working on a request of the client's. */
  cancel(notification: Envelope, extra?: Extra): void;
  /** Whether one of the guard's own requests is under way. */
  asking(): boolean;
  close(): void;
}

interface Waiting {
  clientId?: Id;
  resolve(result: Json): void;
  reject(error: Error): void;
}

/** Nobody is left to read the answer. */
export class Abandoned extends Error {}

export function createRelay(deliver: (message: Envelope, extra?: Extra) => void): Relay {
  const waiting = new Map<Id | undefined, Waiting>();
  let closed = false;

  /**
   * Handlers see the client's id where that is safe. An answer that is to be filtered gets an id that no client can
   * know, or a request with the same id could collect it.
   */
  function idFor({ id, method }: Message): Id {
    const { lists, reveals } = METHODS.get(method) ?? {};
    // SDK 1 takes no notice if request 0 is cancelled, so its answer could come once the id is free again.
    const filtered = lists || (reveals && (reveals !== 'content' || !id));
    return id === undefined || waiting.has(id) || filtered ? randomUUID() : id;
  }

  return {
    ask: (request, extra) =>
      new Promise((resolve, reject) => {
        if (closed) throw new Abandoned();
        const id = idFor(request);
        waiting.set(id, { clientId: request.id, resolve, reject });
        deliver({ ...request, jsonrpc: '2.0', id }, extra);
      }),
    settle({ id, result, error }) {
      const request = waiting.get(id);
      waiting.delete(id);
      if (result) request?.resolve(result);
      else
        request?.reject(new RpcError(error?.code ?? INTERNAL_ERROR, error?.message ?? 'Internal error', error?.data));
    },
    clientIdOf: (id) => (waiting.has(id) ? (waiting.get(id)?.clientId ?? null) : id),
    cancel(notification, extra) {
      for (const [requestId, { clientId, reject }] of waiting) {
        if (clientId === undefined || clientId !== notification.params?.requestId) continue;
        waiting.delete(requestId);
        deliver({ ...notification, params: { ...notification.params, requestId } }, extra);
        reject(new Abandoned());
      }
    },
    asking: () => [...waiting.values()].some(({ clientId }) => clientId === undefined),
    close() {
      closed = true;
      for (const { reject } of waiting.values()) reject(new Abandoned());
      waiting.clear();
    },
  };
}
