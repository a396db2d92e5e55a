import type { CheckResult, Status, Surface } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { surfaces } from '../select.js';
import { neededCalls } from './advice.js';
import { count, someOf, unique } from './wording.js';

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
export const callers = ({ principals, matrix, absent = [] }: Report): string =>
  [
    ...principals.map(({ name, protocols }) => {
      const seen = matrix.filter((row) => row.visibleTo.includes(name)).length;
      return protocols.length === 0 ? `${name} is refused at login` : `${name} sees ${count(seen, 'item')}`;
    }),
    ...absent.map((name) => `${name} has no credentials and the lock file stands in`),
  ].join(', ');

/** What it takes to repeat the run, and what it cost. */
export function effort({ principals, seed, requests, durationMs }: Report): string {
  const protocols = unique(principals.flatMap((principal) => principal.protocols)).sort();
  const cost = `${count(requests, 'request')} in ${(durationMs / 1000).toFixed(1)} s`;
  return `Protocol ${protocols.join(' and ')}, seed ${seed}, ${cost}`;
}

/** Where only a sample was probed. A group is a URI pattern, or words for what was counted. */
export const samples = (checks: readonly CheckResult[]): string[] =>
  unique(
    checks
      .flatMap((check) => check.coverage ?? [])
      .map(({ group, probed, total }) => {
        const what = group.includes(':') ? `probed under ${group}` : group;
        return `${probed} of ${total.toLocaleString('en-US')} ${what}`;
      }),
  );

/** For each surface on which something is hidden, how much of that was tried. */
export const coverageOf = ({ coverage }: Report): { surface: Surface; hidden: number; tried: number }[] =>
  surfaces.map((surface) => ({ surface, ...coverage[surface] })).filter(({ hidden }) => hidden > 0);

export const counts = ({ checks }: Report): string =>
  `${STATUSES.map((status) => `${withStatus(checks, status).length} ${COUNTED[status]}`).join(', ')}.`;

/** What holds for the whole run, and the next step if safety held anything back. */
export function remarks(report: Report): string[] {
  return [
    ...(report.reason ? [report.reason.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, '.')] : []),
    ...(neededCalls(report).includes('invalid') ? ['To try the rest, pass --calls invalid.'] : []),
  ];
}

/** The counts by status, the coverage and the remarks, in one line. */
export function tally(report: Report): string {
  const number = (amount: number): string => amount.toLocaleString('en-US');
  const covered = coverageOf(report).map(
    ({ surface, hidden, tried }) => `${number(tried)} of ${number(hidden)} hidden ${surface} tried`,
  );
  return [counts(report), `${covered.join(', ') || 'No hidden item to try'}.`, ...remarks(report)].join(' ');
}
