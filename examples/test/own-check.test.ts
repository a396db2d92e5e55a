import { check } from 'mcp-exposure';
import { expect, test, vi } from 'vitest';

vi.stubEnv('ADMIN_TOKEN', 'example-admin-token');
vi.stubEnv('VIEWER_TOKEN', 'example-viewer-token');
const { default: config } = await import('../own-check/mcp-exposure.config.js');

test('the example check passes a viewer who can only read', async () => {
  const report = await check(config, { only: 'house' });
  expect(report.checks).toMatchObject([{ id: 'house/viewers-only-read', status: 'pass' }]);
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
