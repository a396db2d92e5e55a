import type { Readable, Writable } from 'node:stream';
import { type Awaitable, within } from '../deadline.js';
import { authenticationRequired, identify } from '../policy/identify.js';
import type { Principal } from '../policy/principal.js';
import { assertBatch, assertTame, errorResponse, idOf, parseJson, tooLarge } from '../protocol/message.js';
import { serialize } from '../protocol/serialize.js';
import { answer, peerOf, toProtocolError } from '../server/answer.js';
import type { Binding, Id, RpcMessage, RpcRequest, RpcResponse } from '../server/binding.js';
import { runtimeOf, type Server } from '../server/define.js';
import { watchSession } from '../server/subscriptions.js';
import type { Link } from '../server/turn.js';
import { memoryStore } from '../state/memory.js';
import { createSessions, type Session } from '../state/sessions.js';
import { readLines } from './lines.js';

/** How to serve over stdio. */
export interface StdioOptions {
  /** Whoever launched the process. A function is asked for every request, and refuses it by returning nothing. */
  principal: Principal | (() => Awaitable<Principal | undefined>);
  /** Default: the process's. */
  stdin?: Readable;
  /** Default: the process's. */
  stdout?: Writable;
}

/** The session belongs to the connection, whoever the principal is at the moment. */
const CONNECTION: Principal = { id: 'stdio' };

/** How long requests may still finish after the input ends, as when they were piped in. */
const GRACE_MS = 1000;

export async function serveOverStdio(binding: Binding, server: Server, options: StdioOptions): Promise<void> {
  const { principal, stdin = process.stdin, stdout = process.stdout } = options;
  if (!principal) throw new TypeError('Serving over stdio needs a "principal".');
  const runtime = runtimeOf(server);
  const sessions = createSessions(memoryStore(), server.id);
  const { id: sessionId } = await sessions.open(CONNECTION, { capabilities: [] });
  const running = new Map<AbortController, Id | undefined>();
  const pending = new Set<Promise<void>>();
  let version = '2025-03-26';

  const write = (message: object): void => void stdout.write(`${serialize(message)}\n`);
  const whoIsIt = (): Promise<Principal | undefined> =>
    identify(runtime, typeof principal === 'function' ? principal : () => principal);

  async function linked<T>(id: Id | undefined, work: (link: Link & { session: Session }) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    running.set(controller, id);
    try {
      const caller = await whoIsIt();
      if (!caller) throw authenticationRequired();
      return await work({
        principal: caller,
        session: (await sessions.find(sessionId, CONNECTION)) as Session,
        signal: controller.signal,
        reauthenticate: whoIsIt,
        send: (message) => write({ jsonrpc: '2.0', ...message }),
      });
    } finally {
      running.delete(controller);
    }
  }

  /** Resolves once changes are being announced, or cannot be. */
  function announceChanges(): Promise<void> {
    return new Promise((ready) => {
      linked(undefined, (link) => watchSession(runtime, link, ready))
        .catch((error: unknown) => toProtocolError(error, runtime))
        .finally(ready);
    });
  }

  async function serve(request: RpcRequest, modern: boolean, link: Link): Promise<RpcResponse | undefined> {
    // A 2026-07-28 request stands alone, even on a connection that also has a session.
    const response = await answer(binding, runtime, request, modern, modern ? { ...link, session: undefined } : link);
    if (request.method === 'initialize' && response?.result) {
      version = String(response.result.protocolVersion);
      await link.session?.setPeer(peerOf(request, modern, link));
      await announceChanges();
    }
    return response;
  }

  async function receive(value: unknown): Promise<RpcResponse | undefined> {
    try {
      assertTame(value);
      const modern = binding.classify(value) === 'modern';
      const { id, method, params, result } = value as RpcMessage;
      if (id !== undefined && method) return await linked(id, (link) => serve(value as RpcRequest, modern, link));
      if (id !== undefined) await runtime.events.publish({ type: 'reply', session: sessionId, id, result });
      if (method === 'notifications/cancelled' && params?.requestId !== undefined) {
        for (const [controller, request] of running) if (request === params.requestId) controller.abort();
      }
      return undefined;
    } catch (error) {
      return errorResponse(idOf(value), toProtocolError(error, runtime));
    }
  }

  async function receiveLine(line: Uint8Array | undefined): Promise<void> {
    let value: unknown;
    try {
      if (!line) throw tooLarge();
      value = parseJson(line);
      if (Array.isArray(value)) assertBatch(value, version);
      const responses = (await Promise.all([value].flat().map(receive))).filter((response) => response !== undefined);
      if (responses[0]) write(Array.isArray(value) ? responses : responses[0]);
    } catch (error) {
      write(errorResponse(idOf(value), toProtocolError(error, runtime)));
    }
  }

  // A reader that has gone away ends the connection, not the process.
  stdout.on('error', () => stdin.destroy());
  await readLines(stdin, (line) => {
    const work = receiveLine(line).finally(() => pending.delete(work));
    pending.add(work);
  });
  await within(GRACE_MS, Promise.all(pending)).catch(() => undefined);
  for (const controller of running.keys()) controller.abort();
  await runtime.events.close();
}
