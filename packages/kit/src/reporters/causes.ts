import type { Finding, Severity } from '@mcp-exposure/probe';
import type { ReportedCheck, ReportedFinding } from '../report.js';
import { groupBy, unique } from './wording.js';

/** Principals to whom the same items leak on the same protocol versions. */
export interface Audience {
  principals: string[];
  protocols: string[];
  items: string[];
}

/** The findings of one check that differ only in principal, protocol version and items. */
export interface Cause {
  check: ReportedCheck;
  /** The first of them, whose exchanges stand for all. */
  finding: ReportedFinding;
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

/** Each cause once, worst first. */
export function causesOf(checks: readonly ReportedCheck[]): Cause[] {
  return checks
    .flatMap((check) =>
      [...groupBy(check.findings, causeKey).values()].map((findings) => ({
        check,
        finding: findings[0],
        audiences: audiencesOf(findings),
      })),
    )
    .sort((a, b) => rank(a) - rank(b));
}

/** Such as `viewer, guest on 2025-11-25, 2026-07-28`. */
export const who = ({ principals, protocols }: Audience): string =>
  [principals.join(', '), protocols.join(', ')].filter(Boolean).join(' on ');
