import { type Finding, groupBy, type Severity } from '@mcp-exposure/probe';
import type { ReportedCheck, ReportedFinding } from '../report.js';
import { someOf, unique } from './wording.js';

/** Principals to whom the same items leak on the same protocol versions. */
export interface Audience {
  principals: string[];
  protocols: string[];
  items: string[];
}

/** Findings that have one cause, whichever checks, principals, protocol versions and items they come from. */
export interface Cause {
  /** The worst of them, whose words and exchanges stand for all, and its check. */
  finding: ReportedFinding;
  check: ReportedCheck;
  /** Every check that found it, the worst first. A hidden tool that runs breaks more than one requirement. */
  checks: ReportedCheck[];
  audiences: Audience[];
}

const SEVERITIES: Severity[] = ['execution', 'content', 'schema', 'existence', 'hygiene'];

const rank = ({ status, severity }: Finding): number =>
  SEVERITIES.indexOf(severity) + (status === 'fail' ? 0 : SEVERITIES.length);

function audiencesOf(findings: Finding[]): Audience[] {
  const key = (...names: string[][]): string => JSON.stringify(names.map((some) => some.toSorted()));
  const connections = [...groupBy(findings, (found) => key([found.principal], [found.protocol])).values()].map(
    (same) => ({ ...same[0], items: unique(same.flatMap(({ items }) => items)) }),
  );
  const each = [...groupBy(connections, (one) => key([one.principal], one.items)).values()].map((same) => ({
    ...same[0],
    protocols: same.map(({ protocol }) => protocol).sort(),
  }));
  return [...groupBy(each, (one) => key(one.protocols, one.items)).values()].map((same) => ({
    principals: same.map((one) => one.principal),
    protocols: same[0].protocols,
    items: same[0].items,
  }));
}

/** Each cause once, worst first. What the baseline accepts stays apart from what is new. */
export function causesOf(checks: readonly ReportedCheck[]): Cause[] {
  const found = checks
    .flatMap((check) => check.findings.map((finding) => ({ check, finding })))
    // The newest protocol version has the shortest replay, since it needs no handshake.
    .sort((a, b) => rank(a.finding) - rank(b.finding) || b.finding.protocol.localeCompare(a.finding.protocol));
  return [...groupBy(found, ({ finding }) => JSON.stringify([finding.cause, finding.known])).values()].map((same) => ({
    ...same[0],
    checks: unique(same.map(({ check }) => check)),
    audiences: audiencesOf(same.map(({ finding }) => finding)),
  }));
}

export const idsOf = ({ checks }: Cause): string => checks.map(({ id }) => id).join(', ');

/** Such as `viewer, guest on 2025-11-25, 2026-07-28`. */
export const who = ({ principals, protocols }: Audience): string =>
  [principals.join(', '), protocols.join(', ')].filter(Boolean).join(' on ');

/** Who meets a cause and on which items, in one line. */
export const reachOf = ({ audiences }: Cause): string =>
  audiences.map((one) => [who(one), someOf(one.items)].filter(Boolean).join(': ')).join('; ');

/** Steps are numbered. Lines that no exchange follows, such as a lock file's diff, are not steps. */
export const storyOf = ({ story = [], exchanges }: Finding): string[] =>
  exchanges.length > 0 ? story.map((step, at) => `${at + 1}. ${step}`) : story;
