import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DemoInMemoryAuthProvider } from '@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import express from 'express';
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startFaulty } from '../../../fixtures/src/faulty/index.js';
import { protect, registeredClient, signIn, signInWith } from '../../../fixtures/src/login/index.js';
import { listen } from '../../../fixtures/src/sdk/listen.js';
import { chromiumPath, launchChromium } from '../../../scripts/chromium.js';
import { discover } from '../src/credentials/login/discovery.js';
import { authorize } from '../src/credentials/login/flow.js';
import { loginFolder, readLogin, writeLogin } from '../src/credentials/login/store.js';
import { endpoint, inEra, planOf, project } from './project.js';

const network = { limits: { requestMs: 30_000, answerBytes: 100_000 } };
const shop = await startFaulty({ oddities: [inEra('2026-07-28')] });
const server = await protect(shop.url);

afterAll(() => Promise.all([server.close(), shop.close()]));
afterEach(() => vi.unstubAllEnvs());

async function logIn(name, changes = {}, settings = {}) {
  const granted = await authorize({ url: server.url, ...settings }, network, (page) => signIn(page, 'viewer'));
  const login = { version: 1, name, folders: [process.cwd()], ...granted, ...changes };
  await writeLogin(login);
  return login;
}
const endpointOf = async (name, own = { login: true }, url = server.url) =>
  (await planOf({ url, principals: { [name]: own } })).plan.principals[0].endpoint;
/** The sign-in page that a running `login` prints. */
const pageOf = ({ output }) => vi.waitUntil(() => /^(http\S+)\n/m.exec(output.stderr)?.[1], 60_000);
const tokenOf = async (reached) => (await reached.headers()).authorization?.replace('Bearer ', '');

test.skipIf(!chromiumPath)('two users log in from an empty folder in one browser (needs chromium)', async () => {
  const { run, path } = project({}, { XDG_STATE_HOME: process.env.XDG_STATE_HOME });
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const tab = await browser.newPage();
  for (const [name, ...flags] of [['admin', '--url', server.url], ['viewer']]) {
    const command = run('login', name, '--no-browser', ...flags);
    expect(await signInWith(tab, await pageOf(command), name)).toContain('close this tab');
    const { code, stderr } = await command;
    const { accessToken, refreshToken } = await readLogin({ name, url: server.url });
    expect(code).toBe(0);
    expect(stderr).not.toMatch(new RegExp(`${accessToken}|${refreshToken}`));
  }
  for (const name of ['admin', 'viewer']) expect(await server.userOf(await tokenOf(await endpointOf(name)))).toBe(name);
  expect(readdirSync(path('')).sort()).toEqual(['node_modules', 'package.json']);

  expect(await run('init')).toMatchObject({ code: 0 });
  const { code, stdout } = await run('check', '--only', 'enforcement/read', '--format', 'json');
  expect(JSON.parse(stdout).checks).toMatchObject([{ status: 'pass' }]);
  expect(stdout).toContain('Bearer ${VIEWER_AUTHORIZATION}');
  expect(code).toBe(0);
});

test("takes the server from the config and a client's secret from the environment", async () => {
  const config = { url: server.url, principals: { editor: { login: { clientId: registeredClient.clientId } } } };
  const env = {
    XDG_STATE_HOME: process.env.XDG_STATE_HOME,
    SECRET: registeredClient.clientSecret,
    BROWSER: 'no-such-browser',
  };
  const command = project({ 'mcp-exposure.config.json': config }, env).run(
    'login',
    'editor',
    '--client-secret',
    '${SECRET}',
  );
  await signIn(await pageOf(command), 'editor');
  expect(await command).toMatchObject({ code: 0, stderr: expect.stringContaining('Logged in as editor') });
  expect(await server.userOf(await tokenOf(await endpointOf('editor')))).toBe('editor');
});

test('a 401 that advertises OAuth says to log in', async () => {
  const { code, stderr } = await project().run('check', '--url', server.url, '--as', 'newcomer');
  expect(stderr).toContain(`mcp-exposure login newcomer --url ${server.url}`);
  expect(code).toBe(2);
});

describe('the flow', () => {
  test('uses a registered client where none can register, and says so without one', async () => {
    const closed = await protect(shop.url, { registration: false });
    onTestFinished(closed.close);
    await expect(logIn('a', {}, { url: closed.url })).rejects.toThrow('pass --client-id and --redirect-uri');
    const wrong = { url: closed.url, ...registeredClient, clientSecret: 'other' };
    await expect(logIn('a', {}, wrong)).rejects.toThrow('invalid_client');
    await logIn('a', { expiresAt: 1 }, { url: closed.url, ...registeredClient });
    expect(await closed.userOf(await tokenOf(await endpointOf('a', { login: true }, closed.url)))).toBe('viewer');
    expect(closed.grants).toEqual(['authorization_code', 'refresh_token']);
  });

  test("works with the MCP SDK's own authorization server", async () => {
    const app = express();
    const { url, close } = await listen(app);
    onTestFinished(close);
    const provider = new DemoInMemoryAuthProvider((resource) => resource?.href === url);
    const urls = { issuerUrl: new URL('/', url), resourceServerUrl: new URL(url) };
    app.use(mcpAuthRouter({ provider, ...urls, scopesSupported: ['mcp:tools'] }));
    const { accessToken, client } = await logIn('sdk', {}, { url });
    expect(await provider.verifyAccessToken(accessToken)).toMatchObject({ scopes: ['mcp:tools'] });
    expect(await provider.clientsStore.getClient(client.client_id)).toMatchObject({ scope: 'mcp:tools' });
  });

  test('ignores a redirect with another state, and reports a user who declines', async () => {
    const declined = authorize({ url: server.url }, network, async (page) => {
      const back = new URL(page).searchParams.get('redirect_uri');
      expect((await fetch(`${back}?code=x&state=guessed`)).status).toBe(404);
      await signIn(page, '');
    });
    await expect(declined).rejects.toThrow('failed: access_denied');
  });

  test('refuses an answer from another issuer, and sends its code nowhere', async () => {
    const before = server.grants.length;
    const mixed = authorize({ url: server.url }, network, async (page) => {
      const { redirect_uri: back, state } = Object.fromEntries(new URL(page).searchParams);
      await fetch(`${back}?code=x&state=${state}&iss=http://127.0.0.1:1`);
    });
    await expect(mixed).rejects.toThrow('"iss"');
    expect(server.grants).toHaveLength(before);
  });
});

describe('discovery', () => {
  /** One origin as MCP server and authorization server, with these documents. */
  async function site(documents, challenge = '') {
    const url = await endpoint(
      ({ url: path }) =>
        documents(new URL(url).origin)[path.replace('/.well-known/', '/')] ??
        new Response('', { status: path === '/mcp' ? 401 : 404, headers: { 'www-authenticate': challenge } }),
    );
    return url;
  }
  const resource = (origin, more = {}) => ({ resource: origin, authorization_servers: [`${origin}/t`], ...more });
  const issuer = (name, more = {}) => ({
    issuer: name,
    authorization_endpoint: `${name}/auth`,
    code_challenge_methods_supported: ['S256'],
    ...more,
  });

  test.each(['/oauth-authorization-server/t', '/openid-configuration/t', '/t/openid-configuration'])(
    'finds the metadata at %s',
    async (place) => {
      const url = await site((origin) => ({
        '/oauth-protected-resource': resource(origin, { scopes_supported: ['a', 'b'] }),
        [place]: issuer(`${origin}/t`),
      }));
      const { origin } = new URL(url);
      expect(await discover(url, network)).toMatchObject({
        resource: origin,
        scope: 'a b',
        server: { issuer: `${origin}/t` },
      });
    },
  );

  test("takes the challenge's scope, and a server that is its own issuer", async () => {
    const url = await site(
      (origin) => ({ '/oauth-authorization-server': issuer(origin) }),
      'Bearer realm="x", scope="read write"',
    );
    expect(await discover(url, network)).toMatchObject({ resource: url, scope: 'read write' });
  });

  test('a refusal says so if no scope was asked for', async () => {
    const url = await site((origin) => ({ '/oauth-authorization-server': issuer(origin) }));
    const refused = authorize({ url, clientId: 'c' }, network, async (page) => {
      const { redirect_uri: back, state } = Object.fromEntries(new URL(page).searchParams);
      await fetch(`${back}?error=access_denied&state=${state}`);
    });
    await expect(refused).rejects.toThrow(/access_denied.*pass --scope/);
  });

  test.each([
    ['a token for another server', { resource: 'http://127.0.0.1:1/mcp' }, {}, 'is for http://127.0.0.1:1/mcp'],
    ["another issuer's metadata", {}, { issuer: 'http://127.0.0.1:1' }, '"issuer" is http://127.0.0.1:1'],
    ['no PKCE', {}, { code_challenge_methods_supported: ['plain'] }, 'PKCE'],
    ['a page that is no web page', {}, { authorization_endpoint: 'file:///page' }, 'not an https:// URL'],
    ['no authorization server', { authorization_servers: [] }, {}, 'authorization_servers'],
  ])('refuses %s', async (_name, ofResource, ofIssuer, cause) => {
    const url = await site((origin) => ({
      '/oauth-protected-resource/mcp': resource(origin, ofResource),
      '/oauth-authorization-server/t': issuer(`${origin}/t`, ofIssuer),
    }));
    const visit = vi.fn();
    await expect(authorize({ url, clientId: 'c' }, network, visit)).rejects.toThrow(cause);
    expect(visit).not.toHaveBeenCalled();
  });

  test('says what to do about a server without OAuth', async () => {
    await expect(discover(await site(() => ({})), network)).rejects.toThrow('offers no OAuth login');
  });
});

describe('a stored login', () => {
  test.skipIf(process.platform === 'win32')('is readable by its owner alone', async () => {
    await logIn('private');
    const paths = [loginFolder(), ...readdirSync(loginFolder()).map((file) => join(loginFolder(), file))];
    expect(new Set(paths.map((path) => statSync(path).mode & 0o077))).toEqual(new Set([0]));
  });

  test('is refreshed once by runs that start together, and again after a 401', async () => {
    const old = await logIn('rotating', { expiresAt: 1 });
    const before = server.grants.length;
    const [one, other] = await Promise.all([endpointOf('rotating'), endpointOf('rotating')]);
    const token = await tokenOf(one);
    expect([token === old.accessToken, await tokenOf(other)]).toEqual([false, token]);
    expect(await one.refresh(await one.headers())).toBe(true);
    expect(await other.refresh(await other.headers())).toBe(true);
    expect(server.grants.slice(before)).toEqual(['refresh_token', 'refresh_token']);
    expect(await server.userOf(await tokenOf(other))).toBe('viewer');
  });

  test.each([
    [{ refreshToken: undefined }, 'has expired'],
    [{ refreshToken: 'revoked-long-ago' }, 'answered HTTP 400 with invalid_grant'],
  ])('that has run out says to log in again: %j', async (changes, cause) => {
    await logIn('stale', { expiresAt: 1, ...changes });
    const { message } = await endpointOf('stale').catch((error) => error);
    expect(message).toContain(cause);
    expect(message).toContain(`mcp-exposure login stale --url ${server.url}`);
  });

  test('outlasts a busy token endpoint, and takes an answer with nulls and an unreadable ID token', async () => {
    const statuses = [500, 429, 503, 200];
    const answer = { access_token: 'renewed', scope: null, refresh_token: null, expires_in: null, id_token: 'x' };
    const token_endpoint = await endpoint(() =>
      Response.json(answer, { status: statuses.shift(), headers: { 'retry-after': '0' } }),
    );
    const old = await logIn('patient', { expiresAt: 1, server: { issuer: token_endpoint, token_endpoint } });
    await expect(endpointOf('patient')).rejects.toThrow('It is kept, so try again later');
    expect(await tokenOf(await endpointOf('patient'))).toBe('renewed');
    expect((await readLogin(old)).refreshToken).toBe(old.refreshToken);
  });

  test('goes to its own server and a local gateway, and elsewhere only if the config says so', async () => {
    const { accessToken } = await logIn('roaming');
    const [local, remote] = ['http://127.0.0.1:1/mcp', 'https://gateway.invalid/mcp'];
    expect(await tokenOf(await endpointOf('roaming', {}))).toBe(accessToken);
    expect(await tokenOf(await endpointOf('roaming', { login: false }))).toBeUndefined();
    expect(await tokenOf(await endpointOf('roaming', {}, local))).toBeUndefined();
    expect(await tokenOf(await endpointOf('roaming', { login: true }, local))).toBe(accessToken);
    await expect(endpointOf('roaming', { login: true }, remote)).rejects.toThrow('is not logged in');
    expect(await tokenOf(await endpointOf('roaming', { login: { url: server.url } }, remote))).toBe(accessToken);
  });

  test('gives way to a variable, as in CI', async () => {
    await expect(endpointOf('read-only')).rejects.toThrow('or set MCP_EXPOSURE_TOKEN_READ_ONLY');
    vi.stubEnv('MCP_EXPOSURE_TOKEN_READ_ONLY', 'from-ci\n');
    expect(await tokenOf(await endpointOf('read-only'))).toBe('from-ci');
  });

  test('from a later release is refused, and left as it is', async () => {
    const known = readdirSync(loginFolder());
    await logIn('future');
    const file = join(
      loginFolder(),
      readdirSync(loginFolder()).find((name) => !known.includes(name)),
    );
    writeFileSync(file, '{"version":2}');
    const { code, stderr } = await project().run('login', 'future', '--url', server.url, '--no-browser');
    expect([code, stderr]).toEqual([2, expect.stringContaining('reads up to version 1')]);
    expect(readFileSync(file, 'utf8')).toBe('{"version":2}');
  });
});
