import { PassThrough } from 'node:stream';
import { memoryStore } from '@mcp-exposure/adapter';
import { createGuard, guard, guardHandler } from '@mcp-exposure/adapter/guard';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { describe, expect, test, vi } from 'vitest';
import { buildServer, MODERN, POLICY, prompt, register, resource, template, tool, WITH_SESSIONS } from './servers.js';
import { connect } from './wire.js';

const ITEMS = [tool('open'), tool('secret'), prompt('open'), resource('app://open'), resource('app://secret')];
const URIS = ['app://open', 'app://secret'];
const settle = () => new Promise((resolve) => setImmediate(resolve));

describe.each(WITH_SESSIONS)('$name', ({ sdk, serve }) => {
  async function start(options = POLICY) {
    const rules = createGuard({ store: memoryStore(), ...options });
    const mcp = guard(buildServer(sdk, ITEMS), rules);
    const viewer = await connect(serve(() => mcp));
    const stream = await viewer.listen(URIS);
    /** All that the viewer heard up to now. Closing the server ends the stream behind it. */
    async function heard() {
      await settle();
      await mcp.close();
      await stream.ended;
      return stream.heard();
    }
    return { rules, mcp, viewer, heard };
  }

  test('an update for a hidden resource is not delivered', async () => {
    const { mcp, heard } = await start();
    for (const uri of ['app://secret', 'APP://secret', 'app://open']) await mcp.server.sendResourceUpdated({ uri });
    expect(await heard()).toEqual(['app://open']);
  });

  test('nor is it when a visible template answers at its URI', async () => {
    const { mcp, heard } = await start({ items: { 'app://secret': { capability: 'ops' } } });
    register(sdk, mcp, template('app://{q}'));
    await mcp.server.sendResourceUpdated({ uri: 'app://secret' });
    expect(await heard()).toEqual(['resources']);
  });

  test('updates stop when the credential is revoked', async () => {
    const authenticate = vi.fn(POLICY.authenticate);
    const { mcp, heard } = await start({ authenticate });
    authenticate.mockReturnValue(undefined);
    await mcp.server.sendResourceUpdated({ uri: 'app://open' });
    expect(await heard()).toEqual([]);
  });

  test('registering, changing and removing hidden items is not announced', async () => {
    const { mcp, viewer, heard } = await start();
    const late = register(sdk, mcp, tool('secret_late'));
    register(sdk, mcp, tool('secret_later'));
    register(sdk, mcp, prompt('secret'));
    register(sdk, mcp, resource('app://secret/2'));
    expect(await viewer.tools()).toEqual(['open']);
    late.update({ description: 'New' });
    await settle();
    late.remove();
    expect(await heard()).toEqual([]);
  });

  test('a visible change is announced, as is one that the server announces itself', async () => {
    const { mcp, viewer, heard } = await start();
    const late = register(sdk, mcp, tool('late'));
    expect(await viewer.tools()).toEqual(['open', 'late']);
    late.update({ name: 'secret_now' });
    expect(await viewer.tools()).toEqual(['open']);
    mcp.sendResourceListChanged();
    expect(await heard()).toEqual(['tools', 'tools', 'resources']);
  });

  test("a policy change is announced only if it alters this caller's list", async () => {
    const { rules, heard } = await start();
    await rules.setEnabled('secret', false);
    await settle();
    await rules.setEnabled('open', false);
    expect(await heard()).toEqual(['tools']);
  });
});

test.each(WITH_SESSIONS)('$name: a closed session is not looked at again', async ({ sdk, serve }) => {
  const visible = vi.fn(() => true);
  const rules = createGuard({ store: memoryStore(), tools: { visible } });
  await (await connect(serve(() => guard(buildServer(sdk, ITEMS), rules)))).open('DELETE');
  visible.mockClear();
  await rules.policyChanged();
  await settle();
  expect(visible).not.toHaveBeenCalled();
});

test.each(WITH_SESSIONS)(
  '$name: a list handler that awaits its own notification holds nothing up',
  async ({ sdk, serve }) => {
    const server = guard(
      new sdk.Server({ name: 'lazy', version: '1' }, { capabilities: { tools: { listChanged: true } } }),
      {},
    );
    const load = vi.fn().mockImplementationOnce(() => server.sendToolListChanged());
    sdk.handle({ server }, 'tools/list', async () => {
      await load();
      return { tools: [{ name: 'late', inputSchema: { type: 'object' } }] };
    });
    const viewer = await connect(serve(() => server));
    expect(await viewer.tools()).toEqual(['late']);
    await server.close();
  },
);

describe('on 2026-07-28', () => {
  test("a policy change reaches the official client's stream, if it alters that caller's list", async () => {
    const rules = createGuard({ ...POLICY, store: memoryStore() });
    const handler = guardHandler(createMcpHandler(() => guard(buildServer(MODERN.sdk, ITEMS), rules)));
    const viewer = await (await connect(handler.fetch, { modern: true })).listen();
    const admin = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
    const changed = vi.fn();
    admin.setNotificationHandler('notifications/tools/list_changed', changed);
    await admin.connect(
      new StreamableHTTPClientTransport(new URL('http://127.0.0.1/mcp'), {
        fetch: (url, init) => handler.fetch(new Request(url, init)),
        requestInit: { headers: { authorization: 'Bearer admin' } },
      }),
    );
    await admin.listen({ toolsListChanged: true });

    await rules.setEnabled('secret', false);
    await vi.waitFor(() => expect(changed).toHaveBeenCalledOnce());
    await viewer.close();
    await vi.waitFor(() => expect(handler.bus.listenerCount).toBe(1));
    await admin.close();
    expect(viewer.heard()).toEqual([]);
  });

  test('a listen over stdio is filtered, and hears of policy changes', async () => {
    const rules = createGuard({ ...POLICY, store: memoryStore(), authenticate: () => ({ id: 'viewer' }) });
    const mcp = guard(buildServer(MODERN.sdk, ITEMS), rules);
    const [stdin, stdout] = [new PassThrough(), new PassThrough()];
    const lines = [];
    stdout.on('data', (line) => lines.push(JSON.parse(line)));
    const serving = serveStdio(() => mcp, { transport: new StdioServerTransport(stdin, stdout) });
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const params = { notifications: { toolsListChanged: true, resourceSubscriptions: URIS }, _meta };
    stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'subscriptions/listen', params })}\n`);
    await vi.waitFor(() => expect(lines).toHaveLength(1));

    for (const uri of URIS.toReversed()) await mcp.server.sendResourceUpdated({ uri });
    await rules.setEnabled('open', false);
    await vi.waitFor(() => expect(lines).toHaveLength(3));
    expect(lines.slice(1).map(({ method, params }) => params.uri ?? method)).toEqual([
      'app://open',
      'notifications/tools/list_changed',
    ]);
    await serving.close();
  });
});
