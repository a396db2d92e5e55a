import type { RpcError } from '../protocol/errors.js';
import { errorResponse, type Id } from '../protocol/message.js';
import { serialize, serializeInParts } from '../protocol/serialize.js';
import type { Channel, Fields, Outlet } from './channel.js';

const KEEP_ALIVE_MS = 15_000;

/** The response to one HTTP request: plain JSON, or an event stream once anything has to go ahead of the answer. */
export interface Reply {
  /** Sent with the response, however it ends. */
  headers: Fields;
  /** Starts the stream, if it has not started. */
  open(): void;
  /** `id` is the event's, for a client to resume from. It must be one line. */
  send(message: object, id?: string): void;
  /** Resolves once the client has caught up, or has gone. */
  drained(): Promise<void>;
  /** Ends the response, with a last message if there is one. */
  end(status: number, message?: object): void;
  fail(status: number, error: RpcError, id?: Id | null): void;
}

export function createReply(channel: Channel): Reply {
  // Every answer depends on who asked.
  const headers: Fields = { 'cache-control': 'private, no-store' };
  let stream: Outlet | undefined;
  let keepAlive: NodeJS.Timeout | undefined;
  let ended = false;

  function open(): void {
    if (stream || ended) return;
    stream = channel.stream({ ...headers, 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
    keepAlive = setInterval(() => stream?.write(': keep-alive\n\n'), KEEP_ALIVE_MS).unref();
  }

  function send(message: object, id?: string): void {
    if (ended) return;
    const frame = `${id === undefined ? '' : `id: ${id}\n`}event: message\ndata: ${serialize(message)}\n\n`;
    open();
    stream?.write(frame);
  }

  function end(status: number, message?: object): void {
    if (ended) return;
    if (stream) {
      for (const one of [message ?? []].flat()) send(one);
      stream.end();
    } else if (message)
      channel.respond(status, { ...headers, 'content-type': 'application/json' }, serializeInParts(message));
    else channel.respond(status, headers);
    ended = true;
    clearInterval(keepAlive);
  }

  return {
    headers,
    open,
    send,
    end,
    drained: async () => stream?.drained(),
    fail: (status, error, id = null) => end(status, errorResponse(id, error)),
  };
}
