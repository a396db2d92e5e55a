import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { info } from './servers/catalog.js';

export type Era = '2025-11-25' | '2026-07-28';

/** A method and its parameters. */
export type Ask = [method: string, params?: { name?: string; arguments?: object; _meta?: object }];

/** One caller, with a session if the era has them. It sends plain HTTP, so that the server is all that is measured. */
export interface Client {
  /** A request whose headers are set and whose body is yet to be sent. */
  prepare(ask: Ask): { outgoing: ClientRequest; body: string };
  /** Resolves to the answer's bytes. */
  send(ask: Ask): Promise<Buffer>;
}

const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': info,
  'io.modelcontextprotocol/clientCapabilities': {},
};

export async function connect(url: string, caller: string, era: Era): Promise<Client> {
  const modern = era === '2026-07-28';
  const common: Record<string, string> = {
    authorization: `Bearer ${caller}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-protocol-version': era,
  };
  let sent = 0;

  const prepare: Client['prepare'] = ([method, params = {}]) => {
    const id = method.startsWith('notifications/') ? undefined : ++sent;
    const enveloped = modern ? { ...params, _meta: { ...params._meta, ...ENVELOPE } } : params;
    const mirrored = modern && { 'mcp-method': method, ...(params.name && { 'mcp-name': params.name }) };
    return {
      outgoing: request(url, { method: 'POST', headers: { ...common, ...mirrored } }),
      body: JSON.stringify({ jsonrpc: '2.0', id, method, params: enveloped }),
    };
  };

  async function send(ask: Ask): Promise<Buffer> {
    const { outgoing, body } = prepare(ask);
    const [response] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
    const bytes = await buffer(response);
    if (Number(response.statusCode) > 202) throw new Error(`${ask[0]} got HTTP ${response.statusCode}: ${bytes}`);
    const session = response.headers['mcp-session-id'];
    if (session) common['mcp-session-id'] = String(session);
    return bytes;
  }

  if (!modern) {
    await send(['initialize', { protocolVersion: era, capabilities: {}, clientInfo: info } as Ask[1]]);
    await send(['notifications/initialized']);
  }
  return { prepare, send };
}
