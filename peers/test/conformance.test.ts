import { execFile } from 'node:child_process';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as sdk1 from '@mcp-exposure/adapter/sdk1';
import * as sdk2 from '@mcp-exposure/adapter/sdk2';
import { expect, onTestFinished, test } from 'vitest';
import { conformanceServer } from '../../fixtures/src/conformance/index.js';
import { inCheckout } from '../../fixtures/src/peers/launch.js';
import { listen } from '../../fixtures/src/sdk/listen.js';

const bindings = { 'SDK 1': sdk1, 'SDK 2': sdk2 };

test.each([
  ['@modelcontextprotocol/conformance', '2025-11-25', 'SDK 1', 31, ['server-sse-polling']],
  ['@modelcontextprotocol/conformance', '2025-11-25', 'SDK 2', 31, ['server-sse-polling']],
  ['conformance-prerelease', '2026-07-28', 'SDK 2', 40, []],
])('%s passes protocol %s on the binding for %s', async (suite, version, binding, passed, notApplicable) => {
  expect(Number.parseInt(process.versions.node, 10), 'The suite needs Node 22').toBeGreaterThanOrEqual(22);
  const handler = bindings[binding].createHttpHandler(conformanceServer(), { authenticate: () => ({ id: 'anyone' }) });
  const server = await listen(handler.node);
  const folder = await mkdtemp(join(tmpdir(), 'conformance-'));
  onTestFinished(() => Promise.all([handler.close(), server.close(), rm(folder, { recursive: true })]));

  const program = inCheckout(`peers/conformance/node_modules/${suite}/dist/index.js`);
  const options = ['--url', server.url, '--suite', 'all', '--spec-version', version, '--output-dir', folder];
  await promisify(execFile)(process.execPath, [program, 'server', ...options]).catch(({ stdout, stderr }) => {
    expect.unreachable(stdout + stderr);
  });

  // It also exits 0 on a warning, and for a scenario that tested nothing.
  const results = await Promise.all(
    (await readdir(folder)).map(async (name) => ({
      scenario: name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''),
      checks: JSON.parse(await readFile(join(folder, name, 'checks.json'), 'utf8')),
    })),
  );
  expect(results.flatMap(({ checks }) => checks).filter(({ status }) => status === 'WARNING')).toEqual([]);
  const untested = results.filter(({ checks }) => !checks.some(({ status }) => status === 'SUCCESS'));
  expect(untested.map(({ scenario }) => scenario)).toEqual(notApplicable);
  expect(results.length - untested.length).toBe(passed);
});
