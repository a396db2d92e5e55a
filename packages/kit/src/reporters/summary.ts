import type { CheckResult, Status } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { missingHooks, neededCalls } from './advice.js';
import { clip, count, someOf, unique } from './wording.js';

/** Worst first. */
export const STATUSES: Status[] = ['fail', 'inconclusive', 'warn', 'pass', 'skipped'];

const COUNTED: Record<Status, string> = {
  fail: 'failed',
  inconclusive: 'undecided',
  warn: 'warned',
  pass: 'passed',
  skipped: 'skipped',
};

export const withStatus = (checks: readonly CheckResult[], status: Status): CheckResult[] =>
  checks.filter((check) => check.status === status);

export const worstFirst = (checks: readonly CheckResult[]): CheckResult[] =>
  STATUSES.flatMap((status) => withStatus(checks, status));

/** The servers checked. */
export const target = ({ principals }: Report): string =>
  someOf(
    unique(principals.map((one) => (one.inProcess ? 'in process' : (one.url ?? one.command?.join(' ') ?? '')))),
    3,
  );

/** Who took part and how much each sees. */
export const callers = ({ principals, matrix }: Report): string =>
  principals
    .map(({ name, protocols }) => {
      const seen = matrix.filter((row) => row.visibleTo.includes(name)).length;
      return protocols.length === 0 ? `${name} is refused at login` : `${name} sees ${count(seen, 'item')}`;
    })
    .join(', ');

/** What it takes to repeat the run, and what it cost. */
export function effort({ principals, seed, requests, durationMs }: Report): string {
  const protocols = unique(principals.flatMap((principal) => principal.protocols)).sort();
  const cost = `${count(requests, 'request')} in ${(durationMs / 1000).toFixed(1)} s`;
  return `Protocol ${protocols.join(' and ')}, seed ${seed}, ${cost}`;
}

/** Where only a sample was probed. */
export const coverage = (checks: readonly CheckResult[]): string[] =>
  unique(
    checks
      .flatMap((check) => check.coverage ?? [])
      .map(({ group, probed, total }) => `${probed} of ${total.toLocaleString('en-US')} probed under ${group}`),
  );

function whatWouldDecide({ checks }: Report): string[] {
  const level = neededCalls(checks);
  const hooks = missingHooks(checks);
  const causes = withStatus(checks, 'inconclusive').flatMap((check) => (check.untried ? [] : (check.reason ?? [])));
  return [
    ...(level ? [`accept the untried items or pass --calls ${level}`] : []),
    ...(causes[0] ? [`clear up "${clip(causes[0], 120)}"${unique(causes).length > 1 ? ' and the like' : ''}`] : []),
    ...(hooks.length > 0 ? [`add the ${hooks.length > 1 ? 'hooks' : 'hook'} ${hooks.join(', ')}`] : []),
  ];
}

/** The counts by status, what holds for the whole run, and what would decide the rest. */
export function tally(report: Report): string {
  const counts = STATUSES.map((status) => `${withStatus(report.checks, status).length} ${COUNTED[status]}`);
  const steps = whatWouldDecide(report);
  return [
    `${counts.join(', ')}.`,
    ...(report.reason ? [report.reason.replace(/\.?$/, '.')] : []),
    ...(steps.length > 0 ? [`To decide more: ${steps.join('; ')}.`] : []),
  ].join(' ');
}
