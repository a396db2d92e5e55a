import { Agent, createServer, type IncomingMessage, request, type Server } from 'node:http';

function withMessage(stream: IncomingMessage, then: (body?: string) => void): void {
  const parts: Buffer[] = [];
  stream.on('data', (part: Buffer) => parts.push(part));
  stream.on('end', () =>
    then(parts.length > 0 ? JSON.stringify(JSON.parse(Buffer.concat(parts).toString())) : undefined),
  );
}

/** The least that a gateway could cost: it parses each message and forwards it, and filters nothing. */
export function bareProxy(upstream: string): Server {
  const agent = new Agent({ keepAlive: true });
  const url = new URL(upstream);
  const passed = ({ headers }: IncomingMessage): IncomingMessage['headers'] => {
    const { host: _, 'content-length': __, 'transfer-encoding': ___, ...rest } = headers;
    return rest;
  };
  return createServer((incoming, outgoing) =>
    withMessage(incoming, (body) => {
      request(url, { method: incoming.method, headers: passed(incoming), agent }, (answer) =>
        withMessage(answer, (text) => outgoing.writeHead(answer.statusCode ?? 502, passed(answer)).end(text)),
      ).end(body);
    }),
  );
}
