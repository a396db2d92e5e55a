import { randomBytes } from 'node:crypto';
import { CANCELLED, RpcError } from '@mcp-exposure/adapter/filter';
import { timedOut } from './failures.js';
import {
  type Hear,
  type Json,
  META,
  type Message,
  requestOf,
  type Transport,
  tokenFor,
  versionOf,
} from './transport.js';

const SUBSCRIPTION = `${META}subscriptionId`;
/** These wait for something to happen, so silence says nothing about the upstream. */
const OPEN_ENDED = /^(subscriptions\/listen|tasks\/result|events\/stream)$/;

/** Takes what the upstream says besides an answer. `reply` answers the upstream's own request. */
export type Listener = (message: Message, reply: (answer: Message) => void) => Promise<unknown> | undefined;

/** Who a request is for. Without any of it, the request is the gateway's own. */
export interface Asker {
  signal?: AbortSignal;
  listener?: Listener;
  mirrored?: Record<string, string>;
  background?: boolean;
}

/** Requests under ids and progress tokens of the gateway's own, since a server may keep one table for all its callers. */
export interface Exchanges {
  /** Resolves to the result, and rejects with the upstream's error or failure. */
  request(transport: Transport, request: Message, asker?: Asker): Promise<Json>;
  send(transport: Transport, message: Message): Promise<void>;
  stream(transport: Transport, listener: Listener, signal: AbortSignal, onOpen: () => void): Promise<boolean>;
}

export function createExchanges(timeoutSeconds: number): Exchanges {
  const prefix = `${randomBytes(8).toString('hex')}-`;
  let sent = 0;

  async function send(transport: Transport, message: Message): Promise<void> {
    const signal = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
    await transport.send(message, signal).catch((error: unknown) => {
      throw signal.aborted ? timedOut(timeoutSeconds) : error;
    });
  }

  /** A progress notification under the caller's own token. Nothing, if it is for someone else. */
  function restore(message: Message, id?: string): Message | undefined {
    if (message.method !== 'notifications/progress') return message;
    const token = message.params?.progressToken;
    const request = requestOf(token);
    if (!request?.startsWith(prefix) || (id !== undefined && request !== id)) return undefined;
    try {
      return {
        ...message,
        params: { ...message.params, progressToken: JSON.parse(String(token).slice(request.length + 1)) },
      };
    } catch {
      return undefined;
    }
  }

  /** The gateway answers a ping itself, since the client may be unable to. */
  function pass(
    transport: Transport,
    heard: Message,
    id: string | undefined,
    listener?: Listener,
  ): ReturnType<Listener> {
    const reply = (answer: Message): void => void send(transport, { id: heard.id, ...answer }).catch(() => undefined);
    if (heard.method === 'ping' && heard.id !== undefined) return void reply({ result: {} });
    const message = restore(heard, id);
    const subscription = heard.params?._meta?.[SUBSCRIPTION] ?? id;
    return message && subscription === id ? listener?.(message, reply) : undefined;
  }

  async function request(transport: Transport, given: Message, asker: Asker = {}): Promise<Json> {
    const { signal, listener, mirrored, background } = asker;
    const { method = '', params } = given;
    const id = `${!listener && method.endsWith('/list') ? 'list-' : ''}${prefix}${sent++}`;
    const token = params?._meta?.progressToken;
    const outgoing =
      token === undefined ? params : { ...params, _meta: { ...params?._meta, progressToken: tokenFor(id, token) } };
    const underOwnId = <T extends { _meta?: unknown }>(holder: T): T =>
      Object(holder._meta)[SUBSCRIPTION] === undefined
        ? holder
        : { ...holder, _meta: { ...Object(holder._meta), [SUBSCRIPTION]: given.id } };

    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort(signal?.reason);
    signal?.addEventListener('abort', abort);
    // The upstream is not late while it waits for the client, to read or to answer.
    let waits = OPEN_ENDED.test(method) ? 1 : 0;
    const timer: NodeJS.Timeout = setTimeout(
      () => (waits > 0 ? timer.refresh() : controller.abort(timedOut(timeoutSeconds))),
      timeoutSeconds * 1000,
    );
    function resume(): void {
      waits -= 1;
      if (!controller.signal.aborted) timer.refresh();
    }

    const timed: Listener = async (message, reply) => {
      waits += message.id === undefined ? 1 : 2;
      await listener?.({ ...message, params: message.params && underOwnId(message.params) }, (answer) => {
        reply(answer);
        resume();
      });
      resume();
    };
    const hear: Hear = (heard) => pass(transport, heard, id, listener && timed);

    try {
      const sending = {
        hear,
        signal: controller.signal,
        mirrored,
        background,
        takesUnnamed: listener && method !== 'subscriptions/listen',
      };
      const { result, error } = await transport.request({ id, method, params: outgoing }, sending);
      if (error) throw new RpcError(error.code, error.message, error.data);
      return underOwnId(result as Json);
    } catch (error) {
      if (!controller.signal.aborted) throw error;
      const { reason } = controller.signal;
      // Up to 2025-11-25 a lost connection cancels nothing. Since then it is how HTTP cancels.
      const cancels = versionOf(given) ? transport.sharesPipe : reason === CANCELLED || !signal?.aborted;
      if (cancels && method !== 'initialize' && !transport.gone) {
        void send(transport, { method: 'notifications/cancelled', params: { requestId: id } }).catch(() => undefined);
      }
      throw reason;
    } finally {
      waits = 0;
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  return {
    request,
    send,
    stream: (transport, listener, signal, onOpen) =>
      transport.stream(
        { hear: (heard) => pass(transport, heard, undefined, listener), signal, background: true },
        onOpen,
      ),
  };
}
