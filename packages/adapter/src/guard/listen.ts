import { AsyncLocalStorage } from 'node:async_hooks';
import { createAudience } from './audience.js';
import { turnAway } from './connection.js';
import type { Credentials } from './rules.js';
import type { Guarded, Json, Message } from './sdk.js';

// On 2026-07-28, `createMcpHandler` serves `subscriptions/listen` itself, and asks the server only for its capabilities.

/** Set while {@link guardHandler} waits for a stream, so that the server built for it can make itself known. */
const listens = new AsyncLocalStorage<{ guarded?: Guarded }>();

/** Keeps resource subscriptions off any listen stream that {@link guardHandler} does not filter. */
export function guardListening(guarded: Guarded): void {
  const { server } = guarded.mcp;
  if (!server._servedModernEra) return;
  const { getCapabilities, connect, close } = server;
  let everConnected = false;
  let withheld = false;

  server.connect = (transport) => {
    everConnected = true;
    return connect.call(server, transport);
  };
  server.getCapabilities = () => {
    const capabilities = getCapabilities.call(server);
    const listen = listens.getStore();
    if (listen) listen.guarded = guarded;
    // `serveStdio` settles the era before it asks, and sends updates through the transport.
    const filtered = listen || server.transport || (!everConnected && server._servedModernEra?.());
    withheld = !filtered && capabilities.resources?.subscribe === true;
    return withheld ? { ...capabilities, resources: { ...capabilities.resources, subscribe: false } } : capabilities;
  };
  server.close = () => {
    if (withheld && !everConnected) {
      const message = 'A listen stream got no resource subscriptions. Wrap createMcpHandler() in guardHandler().';
      guarded.rules.log({ level: 'error', event: 'listen_unguarded', message });
    }
    return close.call(server);
  };
}

/**
 * Extends the guard to the `subscriptions/listen` streams of SDK 2's `createMcpHandler`, which bypass the server.
 * Each stream then needs a caller, carries only the resource updates that they may see, and announces policy changes.
 *
 * @param handler - From `createMcpHandler`, with a factory that returns guarded servers.
 */
export function guardHandler<Handler extends { fetch(request: Request, options?: never): Promise<Response> }>(
  handler: Handler,
): Handler {
  async function fetch(request: Request, options?: Pick<Credentials, 'authInfo'>): Promise<Response> {
    const pass = (): Promise<Response> => handler.fetch(request, options as never);
    if (request.headers.get('mcp-method') !== 'subscriptions/listen') return pass();
    const listen: { guarded?: Guarded } = {};
    const response = await listens.run(listen, pass);
    if (!response.body || response.headers.get('content-type') !== 'text/event-stream') return response;

    const credentials = { headers: request.headers, authInfo: options?.authInfo };
    if (listen.guarded && (await listen.guarded.rules.identify(credentials))) {
      return new Response(await filterStream(listen.guarded, credentials, response.body), response);
    }
    await response.body.cancel();
    if (!listen.guarded) throw new Error('guardHandler() needs a factory that returns guarded servers.');
    return turnAway();
  }
  return { ...handler, fetch };
}

const FRAME = 'event: message\ndata: ';

async function filterStream(
  guarded: Guarded,
  credentials: Credentials,
  source: ReadableStream<Uint8Array>,
): Promise<ReadableStream<Uint8Array>> {
  // The SDK writes each frame as one chunk. The first one says which lists the client follows.
  const frames = source.pipeThrough(new TextDecoderStream()).getReader();
  let acknowledged: { notifications?: Json; _meta?: Json } = {};
  let output: ReadableStreamDefaultController<string>;

  const audience = createAudience(
    guarded,
    () => credentials,
    (method) => {
      if (!acknowledged.notifications?.[`${method.split('/')[1]}ListChanged`]) return;
      const notification = { jsonrpc: '2.0', method, params: { _meta: acknowledged._meta } };
      output.enqueue(`${FRAME}${JSON.stringify(notification)}\n\n`);
    },
  );
  await audience.follow();
  frames.closed.then(audience.leave, audience.leave);

  async function passes(frame: string): Promise<boolean> {
    if (frame.startsWith(':')) return true;
    const message: Message = JSON.parse(frame.slice(FRAME.length));
    if (message.method === 'notifications/subscriptions/acknowledged') acknowledged = message.params ?? {};
    return audience.mayHear(message) ?? true;
  }

  return new ReadableStream<string>({
    start(controller) {
      output = controller;
    },
    async pull() {
      for (let next = await frames.read(); !next.done; next = await frames.read()) {
        if (await passes(next.value)) return output.enqueue(next.value);
      }
      output.close();
    },
    cancel: (reason) => frames.cancel(reason),
  }).pipeThrough(new TextEncoderStream());
}
