import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as sdk1 from '@mcp-exposure/adapter/sdk1';
import * as sdk2 from '@mcp-exposure/adapter/sdk2';
import { createGateway } from '@mcp-exposure/gateway';
import { expect, onTestFinished, test } from 'vitest';
import { conformanceServer } from '../../fixtures/src/conformance/index.js';
import { inCheckout } from '../../fixtures/src/peers/launch.js';
import { listen } from '../../fixtures/src/sdk/listen.js';
import { scratch } from './launch.js';

async function served(binding) {
  const handler = binding.createHttpHandler(conformanceServer(), { authenticate: () => ({ id: 'anyone' }) });
  const server = await listen(handler.node);
  onTestFinished(() => Promise.all([handler.close(), server.close()]));
  return server.url;
}

const servers = {
  'the binding for SDK 1': () => served(sdk1),
  'the binding for SDK 2': () => served(sdk2),
  async 'the gateway'() {
    const upstream = { url: await served(sdk2) };
    const gateway = await createGateway({ version: 1, listen: '127.0.0.1:0', upstream }, { log() {} });
    onTestFinished(() => gateway.close());
    return gateway.listen();
  },
};

test.each([
  ['@modelcontextprotocol/conformance', '2025-11-25', 'the binding for SDK 1', 31, ['server-sse-polling']],
  ['@modelcontextprotocol/conformance', '2025-11-25', 'the binding for SDK 2', 31, ['server-sse-polling']],
  ['conformance-prerelease', '2026-07-28', 'the binding for SDK 2', 40, []],
  ['@modelcontextprotocol/conformance', '2025-11-25', 'the gateway', 31, ['server-sse-polling']],
  ['conformance-prerelease', '2026-07-28', 'the gateway', 40, []],
])('%s passes protocol %s on %s', async (suite, version, server, passed, notApplicable) => {
  expect(Number.parseInt(process.versions.node, 10), 'The suite needs Node 22').toBeGreaterThanOrEqual(22);
  const url = await servers[server]();
  const folder = await scratch();

  const program = inCheckout(`peers/conformance/node_modules/${suite}/dist/index.js`);
  const options = ['--url', url, '--suite', 'all', '--spec-version', version, '--output-dir', folder];
  const { code = 0, stderr } = await promisify(execFile)(process.execPath, [program, 'server', ...options]).catch(
    (failure) => failure,
  );

  // It also exits 0 on a warning, and for a scenario that tested nothing.
  const results = await Promise.all(
    (await readdir(folder)).map(async (name) => ({
      scenario: name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''),
      checks: JSON.parse(await readFile(join(folder, name, 'checks.json'), 'utf8')),
    })),
  );
  expect(results.flatMap(({ checks }) => checks).filter(({ status }) => /WARNING|FAILURE/.test(status))).toEqual([]);
  expect(code, stderr).toBe(0);
  const untested = results.filter(({ checks }) => !checks.some(({ status }) => status === 'SUCCESS'));
  expect(untested.map(({ scenario }) => scenario)).toEqual(notApplicable);
  expect(results.length - untested.length).toBe(passed);
});
