// The server as it was written, with no thought of who may see what.
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer } from '@modelcontextprotocol/server';

export function buildServer() {
  const server = new McpServer({ name: 'shop', version: '1.0.0' });
  const answer = (text) => () => ({ content: [{ type: 'text', text }] });
  const annotations = { readOnlyHint: true };
  server.registerTool('search', { annotations }, answer('3 products'));
  server.registerTool('billing_export', { annotations }, answer('Invoices for January'));
  return server;
}

/** Stands in for your own token check. */
export function authenticate({ headers }) {
  const id = ['admin', 'viewer'].find((name) => headers.get('authorization') === `Bearer ${name}-token`);
  return id && { id, capabilities: id === 'admin' ? ['billing'] : [] };
}

export function listen(handler) {
  const http = createServer(toNodeHandler(handler)).listen(process.env.PORT ?? 3000, '127.0.0.1', () =>
    console.log(`http://127.0.0.1:${http.address().port}/mcp`),
  );
}
