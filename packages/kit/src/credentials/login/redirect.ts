import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SetupError } from '@mcp-exposure/probe';

/** A loopback port that waits for the browser to come back. */
export interface Redirect {
  uri: string;
  /** The query of the first request that carries this login's `state`. */
  arrived: Promise<URLSearchParams>;
  close(): void;
}

/** Listens at `fixed`, or else on a free port. Any page can send a browser here, so only `state` ends the wait. */
export async function awaitRedirect(state: string, fixed?: string): Promise<Redirect> {
  const url = new URL(fixed ?? 'http://127.0.0.1:0/callback');
  const server = createServer();
  const arrived = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      const ours = query.get('state') === state;
      response.writeHead(ours ? 200 : 404, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
      if (!ours) return void response.end('This is not the login that mcp-exposure is waiting for.');
      response.end('You can close this tab, and go back to the terminal.').on('close', () => resolve(query));
    });
  });
  server.listen(Number(url.port || 80), url.hostname === '[::1]' ? '::1' : '127.0.0.1');
  await once(server, 'listening').catch(({ code }) => {
    throw new SetupError(`Cannot listen at ${url.host} for the redirect (${code}). Choose another --redirect-uri.`);
  });
  url.port = String((server.address() as AddressInfo).port);
  return { uri: fixed ?? url.href, arrived, close: () => server.close().closeAllConnections() };
}
