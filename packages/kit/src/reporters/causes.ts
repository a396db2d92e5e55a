import type { Finding, Severity } from '@mcp-exposure/probe';
import { groupBy } from '@mcp-exposure/probe';
import type { ReportedCheck, ReportedFinding } from '../report.js';
import { unique } from './wording.js';

/** Principals to whom the same items leak on the same protocol versions. */
export interface Audience {
  principals: string[];
  protocols: string[];
  items: string[];
}

/** Findings that differ only in principal, protocol version and items. */
export interface Cause {
  /** One of them, whose exchanges stand for all, and its check. */
  finding: ReportedFinding;
  check: ReportedCheck;
  /** Every check that found just this. A hidden tool that runs breaks more than one requirement. */
  checks: ReportedCheck[];
  audiences: Audience[];
}

const SEVERITIES: Severity[] = ['execution', 'content', 'schema', 'existence', 'hygiene'];

const rank = ({ finding }: Cause): number =>
  SEVERITIES.indexOf(finding.severity) + (finding.status === 'fail' ? 0 : SEVERITIES.length);

const itemsKey = (items: string[]): string => JSON.stringify(items.toSorted());

const causeKey = ({ status, severity, message, known }: ReportedFinding): string =>
  JSON.stringify([status, severity, message, known]);

function audiencesOf(findings: Finding[]): Audience[] {
  const each = [...groupBy(findings, (found) => found.principal + itemsKey(found.items)).values()].map((group) => ({
    ...group[0],
    protocols: unique(group.map((found) => found.protocol)),
  }));
  return [...groupBy(each, (one) => one.protocols + itemsKey(one.items)).values()].map((group) => ({
    principals: group.map((one) => one.principal),
    protocols: group[0].protocols,
    items: group[0].items,
  }));
}

/** The newest protocol version has the shortest replay, since it needs no handshake. */
const newest = (findings: ReportedFinding[]): ReportedFinding =>
  findings.reduce((best, found) => (found.protocol > best.protocol ? found : best));

/** Each cause once, worst first. */
export function causesOf(checks: readonly ReportedCheck[]): Cause[] {
  const each = checks.flatMap((check) =>
    [...groupBy(check.findings, causeKey).values()].map((findings) => ({
      check,
      finding: newest(findings),
      audiences: audiencesOf(findings),
    })),
  );
  return [...groupBy(each, ({ finding, audiences }) => causeKey(finding) + JSON.stringify(audiences)).values()]
    .map((alike) => ({ ...alike[0], checks: alike.map(({ check }) => check).sort((a, b) => (a.id < b.id ? -1 : 1)) }))
    .sort((a, b) => rank(a) - rank(b));
}

export const idsOf = ({ checks }: Cause): string => checks.map(({ id }) => id).join(', ');

export const fixesOf = ({ checks }: Cause): string[] => unique(checks.map(({ fix }) => fix));

/** Such as `viewer, guest on 2025-11-25, 2026-07-28`. */
export const who = ({ principals, protocols }: Audience): string =>
  [principals.join(', '), protocols.join(', ')].filter(Boolean).join(' on ');
