import { AsyncLocalStorage } from 'node:async_hooks';
import { authenticationRequired } from '../policy/identify.js';
import { Refusal, toRpcError } from '../protocol/errors.js';
import type { Json } from '../protocol/methods.js';
import { guardConnection } from './connection.js';
import { turnAway } from './door.js';
import type { Guarded } from './guarded.js';
import { type Envelope, type Extra, modernVersionOf, type Transport } from './sdk.js';

// On 2026-07-28, `createMcpHandler` serves `subscriptions/listen` itself. All that it does with the server is to ask for
// its capabilities and to close it, unconnected, before it reads them.

/** Set while {@link guardHandler} waits for a stream, so that the server built for it can make itself known. */
const listens = new AsyncLocalStorage<{ guarded?: Guarded }>();

/** Guards each transport that a server connects to, and each listen stream that it is asked to stand for. */
export function guardServer(guarded: Guarded): void {
  const { server, rules } = guarded;
  const { getCapabilities, connect, close } = server;
  let withdraw: (() => void) | undefined;

  server.connect = async (transport) => {
    server.getCapabilities = getCapabilities;
    withdraw = undefined;
    if (!server.transport) guardConnection(guarded, transport, streams.get(transport));
    return connect.call(server, transport);
  };
  if (!server.getNegotiatedProtocolVersion) return;

  server.getCapabilities = () => {
    const listen = listens.getStore();
    if (listen) listen.guarded = guarded;
    // `serveStdio` settles the era before it asks, and sends notifications through the transport.
    if (listen || modernVersionOf(server)) return getCapabilities.call(server);
    const copy = { ...getCapabilities.call(server) };
    const { proxy, revoke } = Proxy.revocable(copy, {});
    withdraw = () => {
      // Nothing can ask this stream for a credential, so where one is needed the stream must not open.
      if (rules.options.authenticate) revoke();
      else if (copy.resources?.subscribe) copy.resources = { ...copy.resources, subscribe: false };
      else return;
      const message =
        'A listen stream bypassed the guard, so it was refused or got no resource updates. Wrap createMcpHandler() in guardHandler().';
      rules.filter.log({ level: 'error', event: 'listen_unguarded', message });
    };
    queueMicrotask(() => (withdraw = undefined));
    return proxy;
  };
  server.close = () => {
    withdraw?.();
    return close.call(server);
  };
}

/**
 * Extends the guard to the `subscriptions/listen` streams of SDK 2's `createMcpHandler`, which bypass the server.
 * Each stream then needs a caller, carries only the resource updates that they may see, and announces policy changes.
 *
 * @param handler - From `createMcpHandler`, with a factory that returns guarded servers.
 * @example
 * ```js
 * const handler = guardHandler(createMcpHandler(() => guard(buildServer(), policy)));
 * ```
 */
export function guardHandler<Handler extends { fetch(request: Request, options?: never): Promise<Response> }>(
  handler: Handler,
): Handler {
  async function listen(request: Request, options?: Pick<Extra, 'authInfo'>): Promise<Response> {
    const found: { guarded?: Guarded } = {};
    const response = await listens.run(found, () => handler.fetch(request, options as never));
    if (!response.body || response.headers.get('content-type') !== 'text/event-stream') return response;
    try {
      if (!found.guarded) throw new Error('guardHandler() needs a factory that returns guarded servers.');
      return new Response(
        await filterStream(found.guarded, { request, authInfo: options?.authInfo }, response.body),
        response,
      );
    } catch (error) {
      await response.body.cancel();
      if (error instanceof Refusal) return turnAway(toRpcError(error), options?.authInfo);
      throw error;
    }
  }
  const fetch = (request: Request, options?: never): Promise<Response> =>
    request.headers.get('mcp-method') === 'subscriptions/listen'
      ? listen(request, options)
      : handler.fetch(request, options);
  return { ...handler, fetch };
}

const FRAME = 'event: message\ndata: ';

/** The credentials of each transport that stands for a listen stream. */
const streams = new WeakMap<Transport, Extra>();

/** The stream's notifications go through a transport of its own, which is guarded like any other. */
async function filterStream(
  { server, rules }: Guarded,
  extra: Extra & { request: Request },
  source: ReadableStream<Uint8Array>,
): Promise<ReadableStream<Uint8Array>> {
  const principal = await rules.identify({ headers: extra.request.headers, authInfo: extra.authInfo });
  if (!principal) {
    rules.filter.audit({ method: 'subscriptions/listen', outcome: 'refused', reason: 'authentication_required' });
    throw new Refusal('authentication_required', authenticationRequired().message);
  }
  const release = rules.filter.state.streams.admit(principal, () => void frames.cancel());
  // The SDK writes each frame as one chunk. The first one says which lists the client follows.
  const frames = source.pipeThrough(new TextDecoderStream()).getReader();
  let acknowledged: { notifications?: Json; _meta?: Json } = {};
  let output: ReadableStreamDefaultController<string> | undefined;
  let delivered = false;

  const transport: Transport = {
    start: async () => undefined,
    close: async () => transport.onclose?.(),
    async send({ method = '', params, ...rest }) {
      const [, list, event] = method.split('/');
      if (event === 'list_changed' && !acknowledged.notifications?.[`${list}ListChanged`]) return;
      output?.enqueue(
        `${FRAME}${JSON.stringify({ ...rest, method, params: { _meta: acknowledged._meta, ...params } })}\n\n`,
      );
      delivered = true;
    },
  };
  streams.set(transport, extra);
  const end = (): void => {
    output = undefined;
    release();
    void transport.close();
  };
  await server.connect(transport);

  return new ReadableStream<string>({
    start(controller) {
      output = controller;
    },
    async pull(controller) {
      for (delivered = false; !delivered; ) {
        const { done, value } = await frames.read();
        if (done) {
          if (output) controller.close();
          return end();
        }
        const message: Envelope = value.startsWith(FRAME) ? JSON.parse(value.slice(FRAME.length)) : {};
        if (message.method === 'notifications/subscriptions/acknowledged') acknowledged = message.params ?? {};
        if (message.method) await transport.send(message);
        else return controller.enqueue(value);
      }
    },
    cancel(reason) {
      end();
      return frames.cancel(reason);
    },
  }).pipeThrough(new TextEncoderStream());
}
