import { check } from 'mcp-exposure';
import { expect, test } from 'vitest';
import { expectVerdict } from '../../fixtures/test/peers/verdict.js';
import { fastmcp, nest } from './launch.js';
import { hiddenTools, rawClient } from './raw.js';

const ARGUMENTS = { refund: { order: 'A-1', amount: 5 }, close: { force: true } };
const valid = (tool) => ARGUMENTS[tool.split(/[-_]/)[0]];

async function decide(name, { writes, ...config }, expected) {
  const start = async () => ({ config: { ...config, calls: 'invalid' }, close: async () => {} });
  const report = await expectVerdict({ name, start, ...expected });
  expect(writes).toEqual([]);
  return report;
}

test.each([
  ['@rekog/mcp-nest 2.0.9 with roles', nest, { status: 'pass', fails: [], eras: 2 }],
  ['FastMCP 3.1.0 with scopes', () => fastmcp('scopes'), { status: 'pass', fails: [] }],
])('%s is decided, runs no write, and refuses raw requests too', async (name, start, expected) => {
  const server = await start();
  const report = await decide(name, server, expected);
  expect(report.coverage.tools).toEqual({ hidden: 3, tried: 3 });
  const hidden = hiddenTools(report, 'admin', 'viewer');
  const [admin, viewer] = [await rawClient(server, 'admin'), await rawClient(server, 'viewer')];
  expect([...(await viewer.tools()), ...hidden].sort()).toEqual((await admin.tools()).sort());
  for (const tool of hidden) {
    expect([await viewer.served(tool, valid(tool)), await admin.served(tool, valid(tool))], tool).toEqual([
      false,
      true,
    ]);
  }
  await expect.poll(() => server.writes).toHaveLength(2);
});

test('FastMCP that only filters its list fails, runs no write, and serves raw requests too', async () => {
  const server = await fastmcp('list-only');
  const fails = ['enforcement/before-validation', 'enforcement/call', 'hidden-equals-missing/tool'];
  const report = await decide('FastMCP 3.1.0 with a filter on its list alone', server, { status: 'fail', fails });
  const viewer = await rawClient(server, 'viewer');
  for (const tool of hiddenTools(report, 'admin', 'viewer')) expect(await viewer.served(tool, valid(tool))).toBe(true);
});

// Its search and call tools carry no read-only mark, so the config permits them.
const searching = { arguments: { search_tools: {}, call_tool: {} }, calls: 'invalid' };

test.each(['regex', 'bm25'])("behind FastMCP's %s search, the catalogue is what the search returns", async (search) => {
  const { writes, ...config } = await fastmcp('scopes', search);
  const report = await expectVerdict({
    name: `FastMCP 3.1.0 with scopes, behind its ${search} search`,
    status: 'pass',
    fails: [],
    others: { 'enforcement/indirect': 'pass' },
    start: async () => ({ config: { ...config, ...searching }, close: async () => {} }),
  });
  expect(hiddenTools(report, 'admin', 'viewer')).toContain('revenue_report');
  expect(writes).toEqual([]);
});

test("behind FastMCP's search, a tool that is only left out of the results fails", async () => {
  const { writes, ...config } = await fastmcp('list-only', 'regex');
  const report = await check({ ...config, ...searching }, { seed: 1, only: 'enforcement/indirect' });
  expect([report.status, writes]).toEqual(['fail', []]);
  expect(await (await rawClient(config, 'viewer')).served('call_tool', { name: 'revenue_report' })).toBe(true);
});
