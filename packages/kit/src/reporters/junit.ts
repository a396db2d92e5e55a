import { type CheckResult, groupBy } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { causesOf } from './causes.js';
import { type Markup, markup, multiline } from './markup.js';
import { renderCheck } from './pretty.js';
import { withStatus } from './summary.js';

function outcome(check: CheckResult, report: Report): Markup | undefined {
  const worst = causesOf([check])[0]?.finding;
  const details = multiline(renderCheck(check, report).split('\n'));
  switch (check.status) {
    case 'fail':
      return markup`<failure type="${worst?.severity ?? 'fail'}" message="${worst?.message ?? check.reason}">${details}</failure>`;
    case 'inconclusive':
      return markup`<error type="inconclusive" message="${check.reason}">${details}</error>`;
    case 'skipped':
      return markup`<skipped message="${check.reason}"/>`;
    case 'warn':
      return markup`<system-out>${details}</system-out>`;
    case 'pass':
      return undefined;
  }
}

const seconds = (ms = 0): string => (ms / 1000).toFixed(3);

const totals = (checks: CheckResult[]): Markup => {
  const having = (status: CheckResult['status']): number => withStatus(checks, status).length;
  return markup`tests="${checks.length}" failures="${having('fail')}" errors="${having('inconclusive')}"`;
};

/** A run can be red with no red check, as when nothing was hidden. A test of its own keeps it from looking green. */
function wholeRun({ status, reason, checks }: Report): CheckResult[] {
  if (status === 'pass' || withStatus(checks, status).length > 0) return [];
  return [{ id: 'run', status, reason, findings: [], requirement: 'The run as a whole passes.', fix: '' }];
}

/** JUnit XML: a test for each check. An undecided check is an error. */
export function junit(report: Report): string {
  const checks = [...report.checks, ...wholeRun(report)];
  const suites = [...groupBy(checks, ({ id }) => id.replace(/\/.*/, ''))].flatMap(([suite, members]) => [
    markup`  <testsuite name="${suite}" ${totals(members)} skipped="${withStatus(members, 'skipped').length}" time="${seconds(members.reduce((sum, { durationMs = 0 }) => sum + durationMs, 0))}">`,
    ...members.map(
      (check) =>
        markup`    <testcase classname="${suite}" name="${check.id}" time="${seconds(check.durationMs)}">${outcome(check, report)}</testcase>`,
    ),
    markup`  </testsuite>`,
  ]);
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="mcp-exposure" ${totals(checks)} time="${seconds(report.durationMs)}">
${multiline(suites)}
</testsuites>
`.source;
}
