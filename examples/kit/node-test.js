import assert from 'node:assert/strict';
import { test } from 'node:test';
import { check } from 'mcp-exposure';

test('hides what it should', async () => {
  const report = await check('mcp-exposure.config.yaml', { only: 'hidden-equals-missing' });
  assert.equal(report.status, 'pass');
});
