import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { compare } from '../src/compare.js';
import { render } from '../src/table.js';

const script = fileURLToPath(new URL('../dist/index.js', import.meta.url));
const bench = (...flags) => promisify(execFile)(process.execPath, [script, ...flags]);

test('a ratio is the median of rounds in which the sides take turns to go first', async () => {
  const order = [];
  const side = (name, costs) => async () => {
    order.push(name);
    return { cpu: costs.shift(), wall: 1 };
  };
  const { ratio } = await compare('', 3, { ours: side('ours', [1, 90, 6]), theirs: side('theirs', [2, 3, 3]) });
  expect(ratio).toBe(2);
  expect(order).toEqual(['ours', 'theirs', 'theirs', 'ours', 'ours', 'theirs']);
});

test('the table says which limits were missed', () => {
  const table = render({ ratios: { callGrowth: 1.31, kitGrowth: 12 }, comparisons: {}, memory: {} });
  expect(table).toMatch(/callGrowth .* no /);
  expect(table).toMatch(/kitGrowth .* yes /);
});

test('a smoke run prints its results alone on stdout', async () => {
  const { stdout } = await bench('--smoke', '--json', '--only', 'callGrowth', '--only', 'heap');
  const { ratios, memory } = JSON.parse(stdout);
  expect(ratios).toEqual({ callGrowth: expect.any(Number) });
  expect([memory.adapterHeapMB.length, memory.gatewayHeapMB.length]).toEqual([10, 10]);
});

test('an unknown name is refused with the known ones', async () => {
  await expect(bench('--only', 'list')).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Use: listVsMcpServer'),
  });
});
