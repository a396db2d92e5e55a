import { createRegistry, defineServer } from '@mcp-exposure/adapter';

const { createHttpHandler } = await import(/* @vite-ignore */ `@mcp-exposure/adapter/${process.env.BINDING}`);

const registry = createRegistry();
const tool = { description: 'Reports a figure.', direct: true, annotations: { readOnlyHint: true } };
registry.ability({ ...tool, name: 'shop/stock', handler: () => ({ kettles: 4 }) });
registry.ability({ ...tool, name: 'shop/takings', capability: 'finance', handler: () => ({ pounds: 1250 }) });

const accounts = new Map([
  ['Bearer admin-token', { id: 'admin', capabilities: ['finance'] }],
  ['Bearer viewer-token', { id: 'viewer' }],
]);

export const authenticate = ({ headers }) => accounts.get(headers.get('authorization'));

export const principals = {
  admin: { headers: { Authorization: 'Bearer admin-token' } },
  viewer: { headers: { Authorization: 'Bearer viewer-token' }, hidden: { tools: ['shop-takings'] } },
};

export const app = createHttpHandler(defineServer({ id: 'shop', registry, log() {} }), { authenticate });
