import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { createTestRig } from '@mcp-exposure/adapter/testing';
import { check } from 'mcp-exposure';
import { policy, registry } from './shop.js';

const accounts = new Map([
  ['Bearer admin-token', { id: 'admin', roles: ['staff'], capabilities: ['view_orders', 'refund_orders'] }],
  ['Bearer viewer-token', { id: 'viewer' }],
]);
const authenticate = ({ headers }) => accounts.get(headers.get('authorization'));

// #region rig
const rig = createTestRig();
const server = rig.defineServer({ id: 'shop', registry, policy, log: () => {} });
const handler = createHttpHandler(server, { authenticate });

export const report = await check({
  url: 'http://localhost/mcp',
  fetch: handler.fetch,
  principals: {
    admin: { headers: { Authorization: 'Bearer admin-token' } },
    viewer: { headers: { Authorization: 'Bearer viewer-token' } },
  },
  calls: 'all',
  arguments: { 'shop://orders/{id}': { id: '12' } },
  counts: { tool: 'get-site-info', path: 'tools' },
  hooks: rig.hooks,
});
// #endregion
await handler.close();
