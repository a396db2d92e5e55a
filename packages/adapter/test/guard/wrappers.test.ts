// Each of these defeated a simpler way of wrapping a server.
import { guard, guardHandler } from '@mcp-exposure/adapter/guard';
import { createMcpHandler, requireScopes } from '@modelcontextprotocol/server';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import {
  buildServer,
  MODERN,
  ON_SDK_2,
  POLICY,
  prompt,
  register,
  resource,
  SETUPS,
  template,
  text,
  tool,
  WITH_SESSIONS,
} from './servers.js';
import { connect } from './wire.js';

/** A viewer on the guarded server and on its twin, and what ran on the guarded one. */
async function pair({ sdk, serve, modern }, items, { policy = POLICY, options = {}, client = {} } = {}) {
  const ran = [];
  const build = () => guard(buildServer(sdk, items, { ...options, ran: (name) => ran.push(name) }), policy);
  const shown = items.filter(({ name }) => !name.includes('secret'));
  const fetch = serve(build);
  return {
    ran,
    fetch,
    viewer: await connect(fetch, { modern, ...client }),
    twin: await connect(
      serve(() => buildServer(sdk, shown, options)),
      { modern, ...client },
    ),
  };
}

describe.each(SETUPS)('$name', (setup) => {
  const { sdk, serve, modern } = setup;

  test.each(['app://docs/secret', 'APP://docs/secret', 'app://docs/x/../secret', 'app://docs/sec\tret'])(
    'a hidden resource spelt %j is missing',
    async (uri) => {
      const { viewer, twin, ran, fetch } = await pair(setup, [resource('app://docs/secret')]);
      expect(await viewer.read(uri)).toEqual(await twin.read(uri));
      expect(ran).toEqual([]);
      const admin = await connect(fetch, { modern, as: 'admin' });
      expect((await admin.read(uri)).result.contents).toHaveLength(1);
    },
  );

  test("a missing name of any kind gets the SDK's own words", async () => {
    const { viewer, twin } = await pair(setup, [tool('open'), prompt('open'), resource('app://open')]);
    const completing = (ref) => ['completion/complete', { ref, argument: { name: 'q', value: '' } }];
    for (const request of [
      ['tools/call', { name: 'nothing' }],
      ['prompts/get', { name: 'nothing' }],
      completing({ type: 'ref/prompt', name: 'nothing' }),
      completing({ type: 'ref/resource', uri: 'app://no/{q}' }),
      ['skills/get', { uri: 'skill://a/SKILL.md' }],
    ]) {
      expect(await viewer.send(...request)).toEqual(await twin.send(...request));
    }
  });

  test('a wildcard key of `items` holds for the URIs of a visible template', async () => {
    const policy = {
      items: {
        '*': { capability: 'ops' },
        'app://docs/{q}': { capability: 'any' },
        'app://docs/sec*': { capability: 'ops' },
      },
    };
    const authenticate = () => ({ id: 'ann', capabilities: ['any'] });
    const { viewer } = await pair(setup, [template('app://docs/{q}', ['open', 'secret'])], {
      policy: { ...policy, authenticate },
    });
    expect((await viewer.read('app://docs/%73ecret')).error.message).toContain('not found');
    expect((await viewer.send('resources/list')).result.resources).toEqual([{ name: 'open', uri: 'app://docs/open' }]);
  });

  test("a server's own list handler is filtered, and what it never registered is reported", async () => {
    const log = vi.fn();
    const tools = ['open', 'secret', 'stray'].map((name) => ({ name, inputSchema: { type: 'object' } }));
    const withRegistered = async (items) => {
      const build = () => {
        const mcp = guard(buildServer(sdk, items), { ...POLICY, log });
        sdk.handle(mcp, 'tools/list', () => ({ tools }));
        return mcp;
      };
      return (await connect(serve(build), { modern })).tools();
    };
    expect(await withRegistered([tool('open'), tool('secret')])).toEqual(['open']);
    expect(log.mock.calls[0][0].message).toContain('"stray" is not registered');
    expect(await withRegistered([])).toEqual(['open', 'stray']);
  });

  test('what is disabled is missing, and what is registered later is decided like the rest', async () => {
    const build = () => {
      const mcp = guard(buildServer(sdk, []), POLICY);
      for (const item of [tool('off'), prompt('off'), template('app://off/{q}')]) register(sdk, mcp, item).disable();
      for (const item of [tool('open'), tool('secret')]) register(sdk, mcp, item);
      return mcp;
    };
    const [viewer, { twin }] = [await connect(serve(build), { modern }), await pair(setup, [tool('open')])];
    const named = ['off', 'secret'].flatMap((name) => [
      ['tools/call', { name }],
      ['prompts/get', { name }],
    ]);
    for (const request of [['tools/list'], ['resources/list'], ['resources/templates/list'], ...named]) {
      expect(await viewer.send(...request)).toEqual(await twin.send(...request));
    }
  });

  test('a template does not take over from a disabled resource', async () => {
    const build = () => {
      const mcp = buildServer(sdk, [template('app://docs/{q}')]);
      register(sdk, mcp, resource('app://docs/old')).disable();
      return guard(mcp, {});
    };
    const viewer = await connect(serve(build), { modern });
    expect((await viewer.read('app://docs/old')).error.message).toContain('not found');
  });

  test('a handler that suggests names hears of no hidden or missing one', async () => {
    const heard = [];
    const build = () => {
      const mcp = buildServer(sdk, [tool('search'), tool('secret_export')]);
      sdk.handle(mcp, 'tools/call', ({ params }) => {
        heard.push(params.name);
        return text(params.name === 'search' ? 'found' : 'Did you mean secret_export?');
      });
      return guard(mcp, POLICY);
    };
    const viewer = await connect(serve(build), { modern });
    const { twin } = await pair(setup, [tool('search')]);
    for (const name of ['secret_export', 'secrat_export'])
      expect(await viewer.call(name)).toEqual(await twin.call(name));
    expect((await viewer.call('search')).result).toMatchObject(text('found'));
    expect(heard).toEqual(['search']);
  });
});

test.each(WITH_SESSIONS)('$name: a repeated in-flight id does not free a hidden call', async (setup) => {
  const { viewer, ran } = await pair(setup, [tool('search'), tool('secret')]);
  const call = (name) => ({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: { q: 'a' } } });
  const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  for (const batch of [
    [call('search'), call('secret')],
    [list, call('search')],
    [call('search'), list],
  ]) {
    const answers = JSON.stringify(await viewer.batch(batch));
    expect(answers).not.toMatch(/secret ran|"name":"secret"/);
  }
  await vi.waitFor(() => expect(ran).toEqual(['search', 'search', 'search']));
});

test.each(WITH_SESSIONS)(
  '$name: a cancellation stops a call, whether it is being judged or running',
  async ({ sdk, serve }) => {
    const [signals, verdicts] = [[], []];
    const visible = ({ name }) => name !== 'judged' || new Promise((resolve) => verdicts.push(resolve));
    const mcp = guard(buildServer(sdk, [], { capabilities: { tools: { listChanged: false } } }), {
      tools: { visible },
      disclosure: 'conceal',
    });
    for (const name of ['judged', 'running'])
      mcp.registerTool(name, {}, (context) => new Promise(() => signals.push((context.mcpReq ?? context).signal)));
    const viewer = await connect(serve(() => mcp));
    for (const [id, name] of ['running', 'judged'].entries()) {
      await viewer.open('POST', { jsonrpc: '2.0', id, method: 'tools/call', params: { name } });
      await vi.waitFor(() => expect([signals, verdicts][id]).toHaveLength(1), { interval: 2 });
      await viewer.open('POST', { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
    }
    verdicts[0](true);
    await viewer.send('ping', {}, { id: 2 });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  },
);

describe.each(ON_SDK_2)('$name: scope checks', (setup) => {
  const scoped = { scopeChallenge: requireScopes('billing') };
  const items = ['open', 'secret'].flatMap((name) => [
    tool(name, scoped),
    prompt(name, scoped),
    resource(`app://${name}`, scoped),
  ]);
  const requests = (name) => [
    ['tools/call', { name, arguments: { q: 'a' } }],
    ['prompts/get', { name, arguments: { q: 'a' } }],
    ['resources/read', { uri: `app://${name}` }],
  ];
  const holding = (...scopes) => ({ client: { authInfo: { token: 't', clientId: 'c', scopes } } });

  test('still challenge for a visible item, and never for a hidden one', async () => {
    const { viewer, twin, ran } = await pair(setup, items, holding());
    for (const [name, status] of [
      ['open', 403],
      ['secret', 200],
    ]) {
      for (const request of requests(name)) {
        const answer = await viewer.send(...request);
        expect(answer).toEqual(await twin.send(...request));
        expect(answer.status).toBe(status);
      }
    }
    expect(ran).toEqual([]);
  });

  test('let through a caller who has the scope', async () => {
    const { viewer, ran } = await pair(setup, items, holding('billing'));
    for (const request of requests('open')) await viewer.send(...request);
    expect(ran).toEqual(['open', 'open', 'app://open']);
  });

  test('are not skipped when a policy changes its mind between the check and the call', async () => {
    const visible = vi.fn(() => true);
    const policy = { tools: { visible }, disclosure: 'conceal' };
    const { viewer, ran } = await pair(setup, items, { ...holding(), policy });
    visible.mockReturnValueOnce(false);
    expect((await viewer.call('open')).error.message).toContain('not found');
    expect(ran).toEqual([]);
  });
});

describe('on 2026-07-28', () => {
  test('Mcp-Param headers are checked for a visible tool, and not for a hidden one', async () => {
    const mirrored = { inputSchema: z.object({ q: z.string().meta({ 'x-mcp-header': 'Region' }) }) };
    const { viewer, twin, ran } = await pair(MODERN, [tool('open', mirrored), tool('secret', mirrored)]);
    for (const [name, status] of [
      ['open', 400],
      ['secret', 200],
    ]) {
      const answer = await viewer.call(name);
      expect(answer).toEqual(await twin.call(name));
      expect(answer.status).toBe(status);
    }
    await viewer.send(
      'tools/call',
      { name: 'open', arguments: { q: 'eu' } },
      { headers: { 'mcp-param-region': 'eu' } },
    );
    expect(ran).toEqual(['open']);
  });

  test('a factory that returns the low-level server keeps the guard and the scope checks', async () => {
    const items = [tool('open', { scopeChallenge: requireScopes('billing') }), tool('secret')];
    const fetch = MODERN.serve(() => guard(buildServer(MODERN.sdk, items), POLICY).server);
    const viewer = await connect(fetch, { modern: true, authInfo: { token: 't', clientId: 'c', scopes: [] } });
    expect(await viewer.tools()).toEqual(['open']);
    expect((await viewer.call('open')).status).toBe(403);
  });

  test('no answer that depends on the caller stays public', async () => {
    const hint = { cacheScope: 'public', ttlMs: 60_000 };
    const methods = ['server/discover', 'tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'];
    const options = { cacheHints: Object.fromEntries(methods.map((method) => [method, hint])) };
    const { viewer, twin } = await pair(MODERN, [resource('app://open', { cacheHint: hint })], { options });
    for (const request of [...methods.map((method) => [method]), ['resources/read', { uri: 'app://open' }]]) {
      expect((await twin.send(...request)).result).toMatchObject(hint);
      expect((await viewer.send(...request)).result).toMatchObject({ ...hint, cacheScope: 'private' });
    }
  });

  const items = [resource('app://open'), resource('app://secret')];
  const uris = ['app://secret', 'app://open', 'app://missing'];

  test('a listen stream accepts every URI alike, and carries updates only for visible ones', async () => {
    const handler = guardHandler(createMcpHandler(() => guard(buildServer(MODERN.sdk, items), POLICY)));
    const viewer = await (await connect(handler.fetch, { modern: true })).listen(uris);
    const admin = await (await connect(handler.fetch, { modern: true, as: 'admin' })).listen(uris);
    handler.notify.resourceUpdated('app://secret');
    handler.notify.resourceUpdated('app://open');
    await handler.close();
    await Promise.all([viewer.ended, admin.ended]);
    expect(viewer.messages[0].params.notifications.resourceSubscriptions).toEqual(uris);
    expect(viewer.heard()).toEqual(['app://open']);
    expect(admin.heard()).toEqual(['app://secret', 'app://open']);
  });

  test('without guardHandler a listen stream that needs a credential does not open, and the log says why', async () => {
    const log = vi.fn();
    const { fetch } = createMcpHandler(() => guard(buildServer(MODERN.sdk, items), { ...POLICY, log }));
    expect(await (await connect(fetch, { modern: true, as: '' })).listen(uris)).toEqual({ status: 500 });
    expect(log).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ event: 'listen_unguarded' }));
  });

  test('without guardHandler any other listen stream carries no updates', async () => {
    const handler = createMcpHandler(() => guard(buildServer(MODERN.sdk, items), { log() {} }));
    const viewer = await (await connect(handler.fetch, { modern: true })).listen(uris);
    handler.notify.resourceUpdated('app://secret');
    handler.notify.toolsChanged();
    await handler.close();
    await viewer.ended;
    expect(viewer.messages[0].params.notifications).not.toHaveProperty('resourceSubscriptions');
    expect(viewer.heard()).toEqual(['tools']);
  });

  test('guardHandler refuses a stream without a caller, or without a guarded server', async () => {
    const listen = async (build, as) => {
      const client = await connect(guardHandler(createMcpHandler(build)).fetch, { modern: true, as });
      return client.send('subscriptions/listen', { notifications: { toolsListChanged: true } });
    };
    expect((await listen(() => guard(buildServer(MODERN.sdk, items), POLICY), '')).status).toBe(401);
    await expect(listen(() => buildServer(MODERN.sdk, items), 'admin')).rejects.toThrow('returns guarded servers');
  });
});
