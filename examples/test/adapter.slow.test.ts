import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defineServer } from '@mcp-exposure/adapter';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../fixtures/src/sdk/listen.js';
import { caller, codeOf, serve } from '../../packages/adapter/test/core/harness.js';
import { auditLog } from '../adapter/audit-log.js';
import { protect } from '../adapter/oauth.js';
import { operate } from '../adapter/settings.js';
import { policy, registry, shop } from '../adapter/shop.js';

const example = (name) => fileURLToPath(new URL(`../adapter/${name}`, import.meta.url));

async function closedPort() {
  const listening = await listen(() => undefined);
  await listening.close();
  return listening;
}

test('the first server runs its tool for the admin, and withholds it from the viewer', async () => {
  const free = await closedPort();
  const child = spawn(process.execPath, [example('first-server.js')], {
    env: { ...process.env, PORT: new URL(free.url).port },
  });
  onTestFinished(() => void child.kill());
  await vi.waitFor(() => fetch(free.url), { timeout: 60_000 });

  const remote = {
    fetch: async (request) => fetch(free.url, { method: 'POST', headers: request.headers, body: await request.text() }),
  };
  const [admin, viewer] = ['admin', 'viewer'].map((name) => caller(remote, `Bearer ${name}-token`));
  expect((await admin.call('shop-get-order', { id: 3 })).result.structuredContent).toEqual({ id: 3, state: 'shipped' });
  expect(await viewer.tools()).not.toContain('shop-get-order');
  expect(codeOf(await viewer.call('shop-get-order', { id: 3 }))).toBe('capability_denied');
});

test('over stdio the flag sets the scope', () => {
  const input = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n';
  const list = (...flags) =>
    execFileSync(process.execPath, [example('stdio.js'), ...flags], { input, encoding: 'utf8' });
  expect(list('--write')).toContain('"shop-refund"');
  expect(JSON.parse(list()).result.tools).toHaveLength(4);
});

test('OAuth: a 401 leads to the metadata, and only a token for this server gets in, with its own scope', async () => {
  const [own, foreign] = await Promise.all([generateKeyPair('ES256'), generateKeyPair('ES256')]);
  const jwks = JSON.stringify({ keys: [await exportJWK(own.publicKey)] });
  const issuing = await listen((_, response) => response.end(jwks), '/jwks');
  onTestFinished(issuing.close);
  const [origin, issuer] = ['http://localhost', new URL(issuing.url).origin];
  const quiet = defineServer({ id: 'shop', registry, policy, log: () => undefined });
  const handler = protect([quiet], { origin, issuer, jwksUrl: issuing.url });
  function sign(claims, key = own.privateKey) {
    const usual = {
      sub: 'admin',
      iss: issuer,
      aud: `${origin}/mcp`,
      exp: Date.now() / 1000 + 600,
      permissions: ['refund_orders'],
    };
    return new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg: 'ES256' }).sign(key);
  }
  const holder = async (...input) => caller(handler, `Bearer ${await sign(...input)}`);

  const refused = await handler.fetch(new Request(`${origin}/mcp`, { method: 'POST' }));
  const metadata = `${origin}/.well-known/oauth-protected-resource/mcp`;
  expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([
    401,
    `Bearer scope="mcp:read", resource_metadata="${metadata}"`,
  ]);
  expect(await (await handler.fetch(new Request(metadata))).json()).toMatchObject({
    resource: `${origin}/mcp`,
    authorization_servers: [issuer],
    scopes_supported: ['mcp:read'],
  });

  expect(await (await holder({ scope: 'openid mcp:write' })).tools()).toContain('shop-refund');
  expect(codeOf(await (await holder({ scope: 'mcp:read' })).call('shop-refund'))).toBe('insufficient_scope');
  expect(await (await holder({})).tools()).toEqual([]);
  for (const bad of [
    holder({ aud: `${origin}/ops/mcp` }),
    holder({ exp: 1 }),
    holder({ iss: origin }),
    holder({}, foreign.privateKey),
  ]) {
    const { status, headers } = await (await bad).send('tools/list');
    expect([status, headers.get('www-authenticate')]).toEqual([401, expect.stringContaining('error="invalid_token"')]);
  }

  const orphan = protect([quiet], { origin, issuer, jwksUrl: (await closedPort()).url });
  const headers = { authorization: `Bearer ${await sign({})}` };
  expect((await orphan.fetch(new Request(`${origin}/mcp`, { method: 'POST', headers }))).status).toBe(503);
});

test('the audit log records what ran, and neither a preview nor a refusal', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'audit-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'audit.jsonl');
  const principals = { alice: { id: 'admin', capabilities: ['refund_orders'] } };
  const { alice, bob } = serve(undefined, {
    id: shop.id,
    registry,
    policy,
    principals,
    interceptors: [auditLog(file)],
  });

  const args = { id: 12, reason: 'late' };
  expect(codeOf(await bob.call('shop-refund', args))).toBe('capability_denied');
  const { confirm_token } = (await alice.call('shop-refund', args)).result.structuredContent;
  expect((await alice.call('shop-refund', { ...args, confirm_token })).result.structuredContent).toEqual({
    refunded: true,
  });
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({
    server: 'shop',
    who: 'admin',
    name: 'shop-refund',
    target: '12',
  });
});

test('the kit, with the hooks of a test rig, passes the shop', async () => {
  const { report } = await import('../adapter/check.js');
  expect(report.checks.filter(({ status }) => status === 'fail' || status === 'inconclusive')).toEqual([]);
  expect(report.checks.find(({ id }) => id === 'stale-holder/cleared').status).toBe('pass');
});

test("the owner's controls narrow one site, and a reset lifts the pause", async () => {
  const { server } = serve(undefined, { registry });
  await operate(server);
  const [all, acme] = [await server.settings(), await server.site('acme').settings()];
  expect(acme).toMatchObject({ tier: 'write', paused: false });
  expect([all.isEnabled('shop-refund'), acme.isEnabled('shop-refund')]).toEqual([true, false]);
});
