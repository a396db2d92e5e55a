import type { Status } from '@mcp-exposure/probe';
import { checks } from '@mcp-exposure/suites';
import type { Report } from 'mcp-exposure';
import type { FaultRun, ServerRun } from '../../fixtures/dist/peers/record.js';
import { resultOf } from './checks.js';
import { page, pathOf, plain, table } from './markdown.js';

const MARKS: Record<Status, string> = { pass: '✓', fail: '**✗**', warn: '!', inconclusive: '?', skipped: '·' };

const link = (id: string): string => `[${id}](${pathOf(id)})`;
const letter = (index: number): string =>
  (index >= 26 ? letter(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));

function mark(report: Report, id: string): string {
  const result = report.checks.find((one) => one.id === id);
  return result ? MARKS[result.status] : '';
}

function caught(runs: FaultRun[]): string {
  const hits = runs.filter((run) => resultOf(run)?.findings.length);
  return `${hits.length} of ${runs.length}`;
}

/** The checks against the faults and the servers. */
export function resultsPage(faultRuns: FaultRun[], serverRuns: ServerRun[]): string {
  const key = Object.entries(MARKS).map(([status, sign]) => `${sign} ${status}`);
  return page('Results', [
    `Generated from the reports that \`npm test\` and the tests in \`peers\` leave. The checks caught ${caught(faultRuns)} faults.`,
    'The faults were written together with the checks, so that figure shows that each check can fail. It is no estimate of how many faults of other servers they find.',
    '## Servers',
    table(
      ['Column', 'Server', 'Verdict', 'Checks that fail'],
      serverRuns.map(({ name, report }, index) => [
        letter(index),
        plain(name),
        report.status,
        report.checks.flatMap(({ id, status }) => (status === 'fail' ? link(id) : [])).join(', '),
      ]),
    ),
    '## Checks against faults and servers',
    `Key: ${key.join(', ')}. An empty cell was not run.`,
    table(
      ['Check', 'Faults caught', ...serverRuns.map((_, index) => letter(index))],
      checks.map(({ id }) => [
        link(id),
        caught(faultRuns.filter(({ trips }) => trips === id)),
        ...serverRuns.map(({ report }) => mark(report, id)),
      ]),
    ),
  ]);
}
