import type { IncomingHttpHeaders, Server } from 'node:http';

/** One request that a server received. */
export interface Recorded {
  method?: string;
  path?: string;
  headers: IncomingHttpHeaders;
  body: string;
  status?: number;
  /** The session that its answer opened. */
  session?: string;
  /** Whether the client hung up before the answer ended. */
  dropped?: boolean;
}

/** Each request appears twice in `order`, by index: when it began and when it ended. */
export interface Recording {
  requests: Recorded[];
  order: number[];
}

/** Notes every request from now on, and which of them overlapped. */
export function record(server: Server): Recording {
  const recording: Recording = { requests: [], order: [] };
  server.prependListener('request', (request, response) => {
    const entry: Recorded = { method: request.method, path: request.url, headers: request.headers, body: '' };
    const index = recording.requests.push(entry) - 1;
    recording.order.push(index);
    const chunks: Buffer[] = [];
    // A `data` listener would take the body from the server.
    const push = request.push.bind(request);
    request.push = (chunk: Buffer | null): boolean => {
      if (chunk) chunks.push(chunk);
      return push(chunk);
    };
    // Node keeps the headers that are passed to `writeHead` only if one was set before.
    response.setHeader('x-recorded', index);
    response.on('close', () => {
      entry.body = Buffer.concat(chunks).toString();
      entry.status = response.statusCode;
      entry.session = response.getHeader('mcp-session-id')?.toString();
      entry.dropped = !response.writableEnded;
      recording.order.push(index);
    });
  });
  return recording;
}
