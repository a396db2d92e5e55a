// `TABLE=full npx vitest run packages/gateway/test/cures -u` checks every fault, and writes the page.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { checks } from '@mcp-exposure/suites';
import { describe, expect, test } from 'vitest';
import { curedIn, pageOf } from './page.js';
import { rows, verdictOn } from './rows.js';

const PAGE = fileURLToPath(new URL('../../../../docs/gateway-cures.md', import.meta.url));
const full = process.env.TABLE === 'full';

const SAMPLE = [
  'call-ungated',
  'template-ungated-on-complete',
  'first-name-gated',
  'suggests-hidden-tool',
  'filtered-after-paging',
  'tasks/get finds any task',
  "another's state finishes the call as its owner",
  'user-header-believed',
];

test("the kit's fix names the gateway for each check most of whose faults it cures", () => {
  const page = Object.entries(curedIn(readFileSync(PAGE, 'utf8')));
  const curable = page.filter(([, { cured, left }]) => cured.length > left.length).map(([id]) => id);
  expect(
    checks
      .filter(({ fix }) => fix.includes('mcp-exposure-gateway'))
      .map(({ id }) => id)
      .sort(),
  ).toEqual(curable);
});

function sample() {
  test.concurrent.for(SAMPLE)('%s is cured, as the page says', async (name, { expect }) => {
    const row = rows.find((one) => one.name === name);
    expect(await verdictOn(row)).toMatchObject({ status: 'pass' });
    expect(curedIn(readFileSync(PAGE, 'utf8'))[row.trips].cured).toContain(name);
  });
}

function everyFault() {
  const statuses = new Map();
  test.concurrent.for(rows)('$name', { timeout: 600_000 }, async (row) => {
    statuses.set(row, (await verdictOn(row)).status);
  });
  test('is on the page', () => expect(pageOf(rows, statuses)).toMatchFileSnapshot(PAGE));
}

describe('the faults', full ? everyFault : sample);
