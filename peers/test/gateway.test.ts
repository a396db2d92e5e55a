import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createGateway } from '@mcp-exposure/gateway';
import { check } from 'mcp-exposure';
import { expect, onTestFinished, test, vi } from 'vitest';
import { inCheckout } from '../../fixtures/src/peers/launch.js';
import { record } from '../../fixtures/src/peers/record.js';
import { fastmcp, scratch } from './launch.js';
import { rawClient } from './raw.js';

async function inFront(config) {
  const gateway = await createGateway(config, { log() {} });
  onTestFinished(() => gateway.close());
  return gateway.listen();
}

const troubled = ({ checks }) => checks.filter(({ status }) => status === 'fail' || status === 'inconclusive');

test('with no policy, it makes the lists of a leaky FastMCP server true', async () => {
  const { url: upstream, principals, writes } = await fastmcp('list-only');
  const url = await inFront({ version: 1, listen: '127.0.0.1:0', upstream: { url: upstream } });
  const report = await check({ url, principals, calls: 'invalid' }, { seed: 1 });
  record('servers', { name: 'FastMCP 3.1.0 with a filter on its list alone, through the gateway', report });
  expect([troubled(report), report.status]).toEqual([[], 'pass']);
  const viewer = await rawClient({ url, principals }, 'viewer');
  expect(await viewer.served('close_shop', { force: true })).toBe(false);
  expect(await viewer.served('add_note', { note: 'Tea is low.' })).toBe(true);
  await expect.poll(() => writes).toEqual(['add_note']);
});

test('with a policy, a FastMCP server without callers passes its own expectations, timing included', async () => {
  const { url: upstream, writes } = await fastmcp('open');
  const folder = await scratch();
  const policy = join(folder, 'gateway.yaml');
  const write = (listen) =>
    writeFileSync(
      policy,
      `version: 1
listen: ${listen}
upstream: { url: "${upstream}" }
callers:
  ada: { token: "\${ADA}", roles: [admin] }
  bot: { token: "\${BOT}", roles: [viewer] }
roles:
  admin: { tools: ["*"], prompts: ["*"], resources: ["*"] }
  viewer: { tools: [order_status, add_note], prompts: [thank_customer], resources: ["shop://public/*"] }
`,
    );
  vi.stubEnv('ADA', 'ada-token-0123456789');
  vi.stubEnv('BOT', 'bot-token-0123456789');
  write('127.0.0.1:0');
  write(new URL(await inFront(policy)).host);
  const command = [inCheckout('packages/gateway/dist/bin.js'), 'expectations', policy];
  writeFileSync(join(folder, 'kit.yaml'), `${execFileSync(process.execPath, command)}\ntiming: true\n`);

  const report = await check(join(folder, 'kit.yaml'), { seed: 1, calls: 'invalid' });
  record('servers', { name: 'FastMCP 3.1.0 without callers, through the gateway with a policy', report });
  expect([troubled(report), report.status]).toEqual([[], 'pass']);
  expect(report.checks.filter(({ id }) => id.includes('timing')).map(({ status }) => status)).toContain('pass');
  expect(report.coverage.tools).toEqual({ hidden: 3, tried: 3 });
  expect(writes).toEqual([]);
});
