import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { MAX_MESSAGE_BYTES } from '../protocol/message.js';

/** What `authenticate` is shown of a request: all but its body. */
export interface RequestHead {
  readonly method: string;
  readonly url: string;
  readonly headers: Headers;
}

export type Fields = Record<string, string>;

/** The body of a response that is sent in parts. */
export interface Outlet {
  write(text: string): void;
  /** Resolves once the client has caught up, or has gone. */
  drained(): Promise<void>;
  end(): void;
}

/** One HTTP request and its response, the same for Node and for `fetch`. */
export interface Channel {
  head: RequestHead;
  /** Aborts when the client goes away before the response is complete. */
  signal: AbortSignal;
  /** Nothing if the body is over the limit. */
  body(): Promise<Uint8Array | undefined>;
  respond(status: number, headers: Fields, body?: readonly (string | Buffer)[]): void;
  /** Starts a response of status 200 whose body follows in parts. */
  stream(headers: Fields): Outlet;
}

/** A client that stops reading is dropped once this much is waiting for it. */
const MAX_BACKLOG = 16 * 1024 * 1024;
const HIGH_WATER_MARK = 64 * 1024;

export function nodeChannel(request: IncomingMessage, response: ServerResponse): Channel {
  const controller = new AbortController();
  response.once('close', () => response.writableFinished || controller.abort());
  const headers = new Headers();
  for (const [name, value] of Object.entries(request.headers)) {
    if (value !== undefined && !name.startsWith(':')) headers.set(name, String(value));
  }
  // Express keeps the whole path in originalUrl, and the body in `body` if a parser has read it.
  const { originalUrl = request.url, body } = request as { originalUrl?: string; body?: unknown };
  const scheme = 'encrypted' in request.socket ? 'https' : 'http';

  return {
    head: { method: request.method ?? '', url: `${scheme}://${request.headers.host}${originalUrl}`, headers },
    signal: controller.signal,
    async body() {
      if (request.readableEnded) {
        return readAll([
          Buffer.from(typeof body === 'string' || body instanceof Uint8Array ? body : (JSON.stringify(body) ?? '')),
        ]);
      }
      const bytes = await readAll(request.iterator({ destroyOnReturn: false }));
      // The rest is discarded, not cut off, so that the client gets to read the refusal.
      request.resume();
      return bytes;
    },
    respond(status, fields, parts = []) {
      response.statusCode = status;
      for (const [name, value] of Object.entries(fields)) response.setHeader(name, value);
      if (parts.length > 1) {
        // Written as they are, since a list's bytes are shared and copying them would be most of its cost.
        response.setHeader(
          'content-length',
          parts.reduce((size, part) => size + Buffer.byteLength(part), 0),
        );
        response.cork();
        for (const part of parts.slice(0, -1)) response.write(part);
      }
      response.end(parts.at(-1));
    },
    stream(fields) {
      response.writeHead(200, fields).flushHeaders();
      return {
        write: (text) => void (response.writableLength > MAX_BACKLOG ? response.destroy() : response.write(text)),
        async drained() {
          if (response.writableNeedDrain) await once(response, 'drain', { signal: controller.signal }).catch(() => {});
        },
        end: () => void response.end(),
      };
    },
  };
}

export function fetchChannel(request: Request, resolve: (response: Response) => void): Channel {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  if (request.signal.aborted) abort();
  request.signal.addEventListener('abort', abort);

  return {
    head: request,
    signal: controller.signal,
    body: () => readAll(request.body ?? []),
    respond: (status, headers, parts) => resolve(new Response(parts?.join(''), { status, headers })),
    stream(headers) {
      let sink: ReadableStreamDefaultController<Uint8Array> | undefined;
      const reader = new EventTarget();
      const body = new ReadableStream<Uint8Array>(
        {
          start(opened) {
            sink = opened;
          },
          pull: () => void reader.dispatchEvent(new Event('drain')),
          cancel() {
            sink = undefined;
            abort();
          },
        },
        new ByteLengthQueuingStrategy({ highWaterMark: HIGH_WATER_MARK }),
      );
      resolve(new Response(body, { headers }));
      return {
        write: (text) => ((sink?.desiredSize ?? 0) < -MAX_BACKLOG ? abort() : sink?.enqueue(Buffer.from(text))),
        async drained() {
          if ((sink?.desiredSize ?? 0) < 0) await once(reader, 'drain', { signal: controller.signal }).catch(() => {});
        },
        end: () => sink?.close(),
      };
    },
  };
}

async function readAll(chunks: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<Uint8Array | undefined> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES) return undefined;
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}
