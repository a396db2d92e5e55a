import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Unavailable } from '@mcp-exposure/adapter';
import { serveStdio } from '@mcp-exposure/adapter/sdk2';
import * as client2 from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Http1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ADDRESS, ability, codeOf, serve } from './harness.js';

function register(registry) {
  registry.ability(ability('shop/list'));
  registry.ability(ability('shop/edit', { tier: 'write' }));
  registry.prompt({ name: 'close-shop', tier: 'write', handler: () => 'Close it.' });
}

describe.each([
  ['hangs', () => new Promise(() => {})],
  ['is unavailable', () => Promise.reject(new Unavailable({ cause: new Error('ldap is down') }))],
])('while authenticate %s', (_, fail) => {
  const limits = { waitMs: 20 };

  test.each([false, true])(
    'requests get 503, and a stream (2026-07-28: %s) waits and then catches up',
    async (modern) => {
      const authenticate = vi.fn(() => ({ id: 'alice' }));
      const { as, server, log } = serve(register, { limits, http: { authenticate } });
      const alice = await as('alice', { modern }).open();
      const stream = await alice.listen();

      authenticate.mockImplementation(fail);
      await server.setEnabled('shop-list', false);
      await vi.waitFor(() => expect(log[0].event).toBe('authentication_unavailable'), 20_000);
      const response = await alice.send('tools/list');
      expect([response.status, response.headers.get('www-authenticate')]).toEqual([503, null]);
      expect(await response.text()).not.toContain('ldap');

      authenticate.mockReset();
      await server.policyChanged();
      expect((await stream.next()).method).toBe('notifications/tools/list_changed');
    },
  );

  test('stdio answers with an internal error that says so', async () => {
    const [stdin, stdout] = [
      new PassThrough().end('{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n'),
      new PassThrough(),
    ];
    await serveStdio(serve(register, { limits }).server, { principal: fail, stdin, stdout });
    expect(JSON.parse(await text(stdout.end())).error).toMatchObject({ code: -32603, data: { code: 'unavailable' } });
  });
});

test.each(['scope', 'tenantId'])('a principal with the key %s is refused, and the log names it', async (key) => {
  const { alice, log } = serve(register, { principals: { alice: { id: 'alice', [key]: 'x' } } });
  expect((await alice.send('tools/list')).status).toBe(401);
  expect(log[0].message).toContain(`"${key}"`);
});

test('`scopes: undefined` grants nothing', async () => {
  expect(await serve(register, { principals: { alice: { id: 'alice', scopes: undefined } } }).alice.tools()).toEqual(
    [],
  );
});

describe('step-up', () => {
  const issuer = 'https://login.example';
  const oauth = { origin: 'http://localhost', authorizationServers: [issuer] };
  /** A token is its own scopes. */
  function authenticate({ headers }) {
    const token = headers.get('authorization')?.slice('Bearer '.length);
    return token && { id: 'alice', scopes: token.split('+') };
  }
  const site = (policy = {}, http = { oauth }) =>
    serve(register, { policy: { tier: 'write', ...policy }, http: { authenticate, ...http } });

  test.each([
    ['SDK 1', Client1, Http1],
    ['SDK 2', client2.Client, client2.StreamableHTTPClientTransport],
  ])(
    'the client of %s logs in with the least scope, and asks for more when a call needs it',
    async (_, Client, Transport) => {
      const { handler } = site();
      const asked = [];
      let tokens: object | undefined;
      let discovered: object | undefined;
      const authProvider = {
        redirectUrl: 'http://localhost/callback',
        clientMetadata: {},
        clientInformation: () => ({ client_id: 'app', issuer }),
        tokens: () => tokens,
        saveTokens(granted) {
          tokens = granted;
        },
        redirectToAuthorization: (url) => void asked.push(url.searchParams.get('scope')),
        saveDiscoveryState(state) {
          discovered = state;
        },
        discoveryState: () => discovered,
        saveCodeVerifier() {},
        codeVerifier: () => 'verifier',
      };
      async function fetch(url, init) {
        if (!String(url).startsWith(issuer)) return handler.fetch(new Request(url, init));
        const scope = asked.at(-1);
        if (String(url).endsWith('/token'))
          return Response.json({ access_token: scope.replaceAll(' ', '+'), token_type: 'Bearer', scope });
        const endpoints = { authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token` };
        return Response.json({
          issuer,
          ...endpoints,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        });
      }
      const [first, second] = [1, 2].map(() => new Transport(new URL(ADDRESS), { authProvider, fetch }));
      const client = new Client({ name: 'tester', version: '1' });
      onTestFinished(() => client.close());

      await expect(new Client({ name: 'tester', version: '1' }).connect(first)).rejects.toThrow();
      expect(asked).toEqual(['mcp:read']);
      await first.finishAuth('code');
      await client.connect(second);
      await expect(client.callTool({ name: 'shop-edit' })).rejects.toThrow();
      expect(asked[1]).toMatch(/^(mcp:read )?mcp:write$/);
      await second.finishAuth('code');
      expect((await client.callTool({ name: 'shop-edit' })).structuredContent).toEqual({ ran: 'shop/edit' });
    },
  );

  test.each([
    ['a concealed tool', () => site({ disclosure: 'conceal' }), 'tools/call', 'shop-edit'],
    ['a prompt', () => site(), 'prompts/get', 'close-shop'],
    ["a tool above the site's tier", () => site({ tier: 'read' }), 'tools/call', 'shop-edit'],
    ['a server without oauth', () => site({}, {}), 'tools/call', 'shop-edit'],
  ])('is not offered for %s', async (_, start, method, name) => {
    const response = await start().as('Bearer mcp:read').send(method, { name });
    expect([response.status, response.headers.get('www-authenticate')]).toEqual([200, null]);
    const answer = await response.json();
    expect(answer.error?.code ?? codeOf(answer)).toBeDefined();
  });
});
