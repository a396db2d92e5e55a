import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { type Awaitable, within } from '../deadline.js';
import { authenticationRequired, identify } from '../policy/identify.js';
import type { Principal } from '../policy/principal.js';
import {
  assertBatch,
  assertTame,
  errorResponse,
  type Id,
  idOf,
  parseJson,
  type RpcMessage,
  type RpcRequest,
  type RpcResponse,
  tooLarge,
} from '../protocol/message.js';
import { peerOfHandshake } from '../protocol/peer.js';
import { serialize } from '../protocol/serialize.js';
import { CANCELLED, type Link, type Service } from '../state/service.js';
import type { Session } from '../state/sessions.js';
import { readLines } from './lines.js';
import { connectionSession } from './session.js';

/** How to serve over stdio. */
export interface StdioOptions {
  /** Whoever launched the process. A function is asked for every request, and refuses it by returning nothing. */
  principal: Principal | (() => Awaitable<Principal | undefined>);
  /** Default: the process's. */
  stdin?: Readable;
  /** Default: the process's. */
  stdout?: Writable;
}

/** How long requests may still finish after the input ends, as when they were piped in. */
const GRACE_MS = 1000;

export async function serveOverStdio(service: Service, options: StdioOptions, graceMs = GRACE_MS): Promise<void> {
  const { principal, stdin = process.stdin, stdout = process.stdout } = options;
  if (!principal) throw new TypeError('Serving over stdio needs a "principal".');
  const { state, log } = service;
  const session = connectionSession(state.limits.subscriptions);
  const running = new Map<AbortController, Id | undefined>();
  const pending = new Set<Promise<void>>();
  /** What is piped in behind a handshake waits for it. */
  let handshake: Promise<unknown> | undefined;

  const write = (message: object): void => void stdout.write(`${serialize(message)}\n`);
  const whoIsIt = (): Promise<Principal | undefined> =>
    identify({ limits: state.limits, log }, typeof principal === 'function' ? principal : () => principal);

  async function linked<T>(
    id: Id | undefined,
    work: (link: Link & { session: Session }) => Promise<T>,
    after?: Promise<unknown>,
  ): Promise<T> {
    const controller = new AbortController();
    running.set(controller, id);
    try {
      await after;
      const caller = await whoIsIt();
      if (!caller) {
        service.refused?.('authentication_required');
        throw authenticationRequired();
      }
      return await work({
        principal: caller,
        session,
        signal: controller.signal,
        reauthenticate: whoIsIt,
        send: (message) => write({ jsonrpc: '2.0', ...message }),
        async drained() {
          if (stdout.writableNeedDrain) await once(stdout, 'drain', controller).catch(() => undefined);
        },
        remember: session.setExtra,
      });
    } finally {
      running.delete(controller);
    }
  }

  /** Resolves once changes are being announced, or cannot be. */
  function announceChanges(): Promise<void> {
    return new Promise((ready) => {
      linked(undefined, (link) => service.watch(link, ready))
        .catch(service.explain)
        .finally(ready);
    });
  }

  async function serve(request: RpcRequest, modern: boolean, link: Link): Promise<RpcResponse | undefined> {
    // A 2026-07-28 request stands alone, even on a connection that also has a session.
    const response = await service.answer(request, modern, modern ? { ...link, session: undefined } : link);
    if (request.method !== 'initialize' || !response?.result) return response;
    await session.setPeer(peerOfHandshake(request.params, response.result));
    await announceChanges();
    return response;
  }

  async function receive(value: unknown): Promise<RpcResponse | undefined> {
    try {
      assertTame(value);
      const modern = service.classify(value) === 'modern';
      const { id, method, params, result, error } = value as RpcMessage & Pick<RpcResponse, 'error'>;
      if (id !== undefined && method) {
        const answering = linked(id, (link) => serve(value as RpcRequest, modern, link), handshake);
        if (method === 'initialize') handshake = answering.catch(() => undefined);
        return await answering;
      }
      if (id !== undefined) await state.events.publish({ type: 'reply', session: session.id, id, result, error });
      if (method === 'notifications/cancelled' && params?.requestId !== undefined) {
        for (const [controller, request] of running) if (request === params.requestId) controller.abort(CANCELLED);
      }
      const { notified } = service;
      // A notification gets no answer, even when it fails.
      if (method && notified) {
        await linked(undefined, (link) => notified(value as RpcMessage, link), handshake).catch(service.explain);
      }
      return undefined;
    } catch (error) {
      return errorResponse(idOf(value), service.explain(error));
    }
  }

  async function receiveLine(line: Uint8Array | undefined): Promise<void> {
    let value: unknown;
    try {
      if (!line) throw tooLarge();
      value = parseJson(line);
      if (Array.isArray(value)) assertBatch(value, session.peer.version ?? '2025-03-26');
      const responses = (await Promise.all([value].flat().map(receive))).filter((response) => response !== undefined);
      if (responses[0]) write(Array.isArray(value) ? responses : responses[0]);
    } catch (error) {
      write(errorResponse(idOf(value), service.explain(error)));
    }
  }

  // A reader that has gone away ends the connection, not the process.
  stdout.on('error', () => stdin.destroy());
  await readLines(stdin, (line) => {
    const work = receiveLine(line).finally(() => pending.delete(work));
    pending.add(work);
  });
  await within(graceMs, Promise.all(pending)).catch(() => undefined);
  for (const controller of running.keys()) controller.abort();
  await state.release();
}
