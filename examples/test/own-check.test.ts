import { check } from 'mcp-exposure';
import { expect, test, vi } from 'vitest';

vi.stubEnv('ADMIN_TOKEN', 'example-admin-token');
vi.stubEnv('VIEWER_TOKEN', 'example-viewer-token');
const { default: config } = await import('../own-check/mcp-exposure.config.js');

test('the example checks pass a correct server', async () => {
  const report = await check(config, { only: 'house' });
  expect(report.checks).toMatchObject([
    { id: 'house/viewers-only-read', status: 'pass' },
    { id: 'house/no-override', status: 'pass' },
  ]);
});

test('it fails once the tools lose their mark', async () => {
  async function unmarked(request) {
    const response = await config.fetch(request);
    const body = (await response.text()).replaceAll('"readOnlyHint":true', '"readOnlyHint":false');
    return new Response(body || null, response);
  }
  const report = await check({ ...config, fetch: unmarked }, { only: 'house' });
  expect(report.checks[0]).toMatchObject({ status: 'fail', findings: [{ items: ['order_lookup'] }, {}] });
});

test('the second fails where the argument makes an admin of anyone', async () => {
  async function gullible(request) {
    const headers = new Headers(request.headers);
    const body = request.method === 'POST' ? await request.text() : undefined;
    if (body?.includes('"override":true') && headers.has('authorization'))
      headers.set('authorization', 'Bearer example-admin-token');
    return config.fetch(new Request(request.url, { method: request.method, headers, body }));
  }
  const [result] = (await check({ ...config, fetch: gullible }, { only: 'house/no-override' })).checks;
  expect(result.findings[0]).toMatchObject({ severity: 'execution', principal: 'viewer', items: ['billing_export'] });
});
