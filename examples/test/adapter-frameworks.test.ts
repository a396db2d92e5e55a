import { getRequestListener } from '@hono/node-server';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import express from 'express';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../fixtures/src/sdk/listen.js';
import { ability, serve } from '../../packages/adapter/test/core/harness.js';
import { withExpress } from '../adapter/express.js';
import { withFastify } from '../adapter/fastify.js';
import { withHono } from '../adapter/hono.js';

const behind = (parser) => (handler) => express().use(parser({ type: '*/*' }), withExpress(handler));

test.each([
  ['Express, under a path and after its JSON parser', withExpress, '/mcp', '/api/mcp'],
  ['Express, with the whole path as the route', withExpress, '/api/mcp', '/api/mcp'],
  ['Express, after its raw parser', behind(express.raw), '/mcp', '/api/mcp'],
  ['Express, after its text parser', behind(express.text), '/mcp', '/api/mcp'],
  ['Hono', (handler) => getRequestListener(withHono(handler).fetch, { overrideGlobalObjects: false }), '/mcp', '/mcp'],
  ['Fastify', async (handler) => (await withFastify(handler).ready()).routing, '/mcp', '/mcp'],
])('%s serves calls, streams and refusals beside its own routes', async (_, mount, route, path) => {
  const echo = ability('shop/echo', { handler: (input) => input });
  const { handler, server } = serve((registry) => registry.ability(echo), { route });
  const { url, close } = await listen(await mount(handler), path);
  onTestFinished(close);

  const client = new Client({ name: 'tester', version: '1' });
  const heard = [];
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: 'alice' } } }),
  );
  onTestFinished(() => client.close());
  expect((await client.callTool({ name: 'shop-echo', arguments: { word: 'é' } })).structuredContent).toEqual({
    word: 'é',
  });

  // The client opens its stream in the background.
  let enabled = true;
  await vi.waitFor(async () => {
    enabled = !enabled;
    await server.setEnabled('shop-echo', enabled);
    expect(heard).toContain('notifications/tools/list_changed');
  }, 30_000);
  expect((await fetch(url, { method: 'POST' })).status).toBe(401);
  expect(await (await fetch(new URL('/api/health', url))).text()).toBe('ok');
});
