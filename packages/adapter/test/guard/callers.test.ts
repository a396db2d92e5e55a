// Who a guard takes the caller to be, and what it tells one whose scope is short.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { guard } from '@mcp-exposure/adapter/guard';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { requireScopes } from '@modelcontextprotocol/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { buildServer, MODERN, ON_SDK_2, POLICY, SETUPS, text, tool, WITH_SESSIONS } from './servers.js';
import { codeOf, connect } from './wire.js';

const METADATA = 'https://shop.example/.well-known/oauth-protected-resource/mcp';
const verified = (scopes, more = {}) => ({
  token: 't',
  clientId: 'app',
  scopes,
  resource: new URL('https://shop.example/mcp'),
  ...more,
});
const ITEMS = [tool('search'), tool('edit', { annotations: {} })];

describe('without authenticate', () => {
  const as = (policy, authInfo) =>
    connect(
      MODERN.serve(() => guard(buildServer(MODERN.sdk, ITEMS), policy)),
      { modern: true, authInfo },
    );

  test("the caller is the token's subject, else the token, and never the app", async () => {
    const ids = [];
    const audit = ({ principalId }) => ids.push(principalId);
    for (const authInfo of [
      verified([], { extra: { sub: 'ann' } }),
      verified([]),
      verified([], { token: 'other' }),
      undefined,
    ]) {
      await (await as({ audit }, authInfo)).tools();
    }
    const digest = expect.stringMatching(/^token:[\da-f]{64}$/);
    expect(ids).toEqual(['ann', digest, digest, 'anonymous']);
    expect(ids[1]).not.toBe(ids[2]);
  });

  test.each([
    [['files'], {}, ['search', 'edit']],
    [['files', 'mcp:read'], {}, ['search']],
    [['files'], { items: { edit: { tier: 'admin' } } }, []],
    [['files'], { scopes: { read: 'files', write: 'files:write', admin: 'root' } }, ['search']],
    [[], { scopes: { read: 'files', write: 'files:write', admin: 'root' } }, []],
  ])('the scopes %j under %j show %j', async (scopes, policy, tools) => {
    expect(await (await as(policy, verified(scopes))).tools()).toEqual(tools);
  });
});

test.each(SETUPS)(
  '$name: a short scope gets a 403 with the scope, unless the tool is concealed',
  async ({ sdk, serve, modern }) => {
    const as = (policy) =>
      connect(
        serve(() => guard(buildServer(sdk, ITEMS), policy)),
        { modern, authInfo: verified(['mcp:read']) },
      );
    const reader = await as({});
    expect(await reader.call('edit')).toMatchObject({
      status: 403,
      headers: {
        'www-authenticate': `Bearer error="insufficient_scope", scope="mcp:write", resource_metadata="${METADATA}"`,
      },
    });
    expect((await reader.call('search')).result).toMatchObject(text('search ran'));
    expect((await (await as({ disclosure: 'conceal' })).call('edit')).status).toBe(200);
    expect((await (await as({ tier: 'read' })).call('edit')).status).toBe(200);
  },
);

test.each(ON_SDK_2)(
  "$name: the challenge also has the server's own scopes, so one step-up is enough",
  async ({ sdk, serve, modern }) => {
    const items = [tool('edit', { annotations: {}, scopeChallenge: requireScopes('billing') })];
    const fetch = serve(() => guard(buildServer(sdk, items), {}));
    const call = async (...scopes) => (await connect(fetch, { modern, authInfo: verified(scopes) })).call('edit');
    expect((await call('mcp:read')).headers['www-authenticate']).toContain('scope="billing mcp:write"');
    expect((await call('billing', 'mcp:write')).result).toMatchObject(text('edit ran'));
  },
);

test.each([
  ['SDK 1', SETUPS[0].sdk, StreamableHTTPServerTransport],
  ['SDK 2', MODERN.sdk, NodeStreamableHTTPServerTransport],
])(
  "%s's transport for Node refuses, challenges and serves, and handlers get the real authInfo",
  async (_, sdk, Transport) => {
    const seen = [];
    const http = createServer(async (request, response) => {
      const scope = request.headers.authorization?.slice('Bearer '.length);
      request.auth = scope && verified([scope]);
      const mcp = buildServer(sdk, ITEMS);
      mcp.registerTool('whoami', { annotations: { readOnlyHint: true } }, (context) => {
        seen.push((context.http ?? context).authInfo === request.auth);
        return text('you');
      });
      const transport = new Transport({ sessionIdGenerator: undefined });
      await guard(mcp, { authenticate: ({ authInfo }) => authInfo && { id: 'ann', scopes: authInfo.scopes } }).connect(
        transport,
      );
      await transport.handleRequest(request, response);
    }).listen(0, '127.0.0.1');
    await once(http, 'listening');
    onTestFinished(() => void http.close().closeAllConnections());
    const as = (token) =>
      connect((request) => fetch(request), { as: token, url: `http://127.0.0.1:${http.address().port}/mcp` });

    expect((await as('')).greeting).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer' } });
    const reader = await as('mcp:read');
    expect((await reader.call('edit')).status).toBe(403);
    await reader.call('whoami', {});
    expect(seen).toEqual([true]);
    expect((await (await as('mcp:admin')).call('edit')).result).toMatchObject(text('edit ran'));
  },
);

describe.each(WITH_SESSIONS)('$name', ({ sdk, serve }) => {
  test("another caller cannot use, listen on or end someone's session", async () => {
    const fetch = serve(() => guard(buildServer(sdk, [tool('secret')]), POLICY));
    const admin = await connect(fetch, { as: 'admin' });
    const viewer = await connect(fetch, { session: admin.session });
    expect(await viewer.send('tools/list')).toMatchObject({ status: 404, error: { message: 'Session not found' } });
    for (const method of ['GET', 'DELETE']) expect((await viewer.open(method)).status).toBe(404);
    expect(await admin.tools()).toEqual(['secret']);
  });

  test("rights come from each request's own credential", async () => {
    const byToken = ({ headers }) => ({ id: 'ann', scopes: [headers.get('authorization').slice(7)] });
    const fetch = serve(() => guard(buildServer(sdk, ITEMS), { authenticate: byToken }));
    const wide = await connect(fetch, { as: 'mcp:write' });
    const narrow = await connect(fetch, { as: 'mcp:read', session: wide.session });
    expect([await wide.tools(), await narrow.tools()]).toEqual([['search', 'edit'], ['search']]);
    expect(codeOf(await narrow.call('edit'))).toBe('insufficient_scope');
  });
});
