import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

const say = (text) => ({ content: [{ type: 'text', text }] });

/** Builds a server for one request, with only what this role may see. */
function serverFor(role) {
  const server = new McpServer({ name: 'shop', version: '1.0.0' }, { capabilities: { tools: { listChanged: false } } });
  const tool = (name, inputSchema, text) =>
    server.registerTool(name, { inputSchema, annotations: { readOnlyHint: true } }, () => say(text));
  const prompt = (name, text) =>
    server.registerPrompt(name, {}, () => ({ messages: [{ role: 'user', content: { type: 'text', text } }] }));

  tool('order_lookup', z.object({ id: z.string() }), 'Two kettles, shipped.');
  prompt('welcome_note', 'Greet the customer.');
  if (role === 'admin') {
    tool('billing_export', z.object({ month: z.string() }), '14 invoices.');
    prompt('salary_review', 'Compare their pay with band C.');
  }
  return server;
}

const handlers = new Map([
  [`Bearer ${process.env.ADMIN_TOKEN}`, createMcpHandler(() => serverFor('admin'))],
  [`Bearer ${process.env.VIEWER_TOKEN}`, createMcpHandler(() => serverFor('viewer'))],
]);

export const app = {
  async fetch(request) {
    const handler = handlers.get(request.headers.get('authorization'));
    return handler ? handler.fetch(request) : new Response('Unauthorized', { status: 401 });
  },
};
