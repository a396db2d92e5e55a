import { createServer } from 'node:http';
import { createRegistry, defineServer } from '@mcp-exposure/adapter';
import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { z } from 'zod';

const registry = createRegistry();
registry.ability({
  name: 'shop/get-order',
  description: 'Shows one order.',
  direct: true,
  capability: 'view_orders',
  annotations: { readOnlyHint: true },
  input: z.object({ id: z.int() }),
  handler: ({ id }) => ({ id, state: 'shipped' }),
});

const accounts = new Map([
  ['Bearer admin-token', { id: 'admin', capabilities: ['view_orders'] }],
  ['Bearer viewer-token', { id: 'viewer' }],
]);
const authenticate = ({ headers }) => accounts.get(headers.get('authorization'));
const handler = createHttpHandler(defineServer({ id: 'shop', registry }), { authenticate });
createServer(handler.node).listen(process.env.PORT ?? 3000, '127.0.0.1');
