import { join } from 'node:path';
import { check } from 'mcp-exposure';
import { afterEach, expect, test, vi } from 'vitest';
import { endpoint, root, shop } from '../../packages/kit/test/project.js';

afterEach(() => vi.unstubAllEnvs());

test.each([
  [[], 'pass'],
  [['exposure-replaces-permission'], 'fail'],
])('`denied` catches a broken permission that changes no list: %j', async (faults, status) => {
  const { url } = await shop({ faults });
  // The shop, behind WordPress's way of logging in.
  const site = await endpoint(async ({ headers, body }) => {
    if (!body) return new Response(null, { status: 405 });
    const user = atob(headers.authorization?.replace(/^Basic /, '').replace(/[^\w=]/g, '') ?? '').split(':')[0];
    const sent = Object.entries(headers).filter(([name]) => /^(mcp-|accept$|content-type)/.test(name));
    const login = user ? [['authorization', `Bearer ${user}-token`]] : [];
    return fetch(url, { method: 'POST', headers: [...sent, ...login], body });
  });
  vi.stubEnv('SITE', new URL(site).origin);
  vi.stubEnv('ADMIN_LOGIN', btoa('admin:app-password'));
  vi.stubEnv('SUBSCRIBER_LOGIN', btoa('viewer:app-password'));
  const { checks } = await check(join(root, 'examples/presets/wordpress-site.yaml'), { only: 'refusal/gate-order' });
  expect(checks[0].status).toBe(status);
  expect(new Set(checks[0].findings.flatMap(({ items }) => items))).toEqual(
    new Set(faults.length > 0 ? ['shop/rota'] : []),
  );
});
