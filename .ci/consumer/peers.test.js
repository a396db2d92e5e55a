// Each entry point that needs an optional peer, on whichever version of it is installed.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRegistry, defineServer, memoryStore } from '@mcp-exposure/adapter';
import { createGuard, guard } from '@mcp-exposure/adapter/guard';
import { redisStore } from '@mcp-exposure/adapter/redis';
import { McpServer as McpServer1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer as McpServer2 } from '@modelcontextprotocol/server';
import { check } from 'mcp-exposure';
import { expect, test } from 'vitest';
import { authenticate, principals } from './app.js';

function shop(McpServer, policy) {
  const server = new McpServer({ name: 'shop', version: '1.0.0' });
  for (const name of ['shop-stock', 'shop-takings']) {
    const answer = () => ({ content: [{ type: 'text', text: `All of ${name}.` }] });
    server.registerTool(name, { annotations: { readOnlyHint: true } }, answer);
  }
  return guard(server, policy);
}
const policy = () =>
  createGuard({ authenticate, items: { 'shop-takings': { capability: 'finance' } }, store: memoryStore(), log() {} });

async function expectHeld(config) {
  const { status, coverage } = await check({ ...config, principals }, { only: 'enforcement' });
  expect([status, coverage.tools]).toEqual(['pass', { hidden: 1, tried: 1 }]);
}

test('guard holds on SDK 1', async () => {
  const rules = policy();
  const server = createServer(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await shop(McpServer1, rules).connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  await expectHeld({ url: `http://127.0.0.1:${server.address().port}/mcp` });
  server.close().closeAllConnections();
}, 60_000);

test('guard holds on SDK 2', async () => {
  const rules = policy();
  await expectHeld({ fetch: createMcpHandler(() => shop(McpServer2, rules)).fetch });
}, 60_000);

test('two replicas share a pause through Redis', async () => {
  const stores = await Promise.all([1, 2].map(() => redisStore({ url: process.env.REDIS_URL })));
  const [one, other] = stores.map((store) => defineServer({ id: 'shop', registry: createRegistry(), store }));
  expect((await other.settings()).paused).toBe(false);
  await one.setPaused(true);
  expect((await other.settings()).paused).toBe(true);
  await Promise.all(stores.map((store) => store.close()));
});
