import { createHash } from 'node:crypto';
import type { CheckResult, Severity } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { type Cause, causesOf, who } from './causes.js';
import { printable, printableJson } from './printable.js';
import { withStatus, worstFirst } from './summary.js';
import { someOf } from './wording.js';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';

// Code scanning ranks alerts by this number: 9 and over is critical, 7 high, 4 medium.
const SCORES: Record<Severity, string> = {
  execution: '9.0',
  content: '7.5',
  schema: '5.0',
  existence: '4.0',
  hygiene: '2.0',
};

/** In a SARIF message, braces mark placeholders and brackets mark links. */
const message = (text: string): { text: string } => ({
  text: printable(text)
    .replace(/[{}]/g, '$&$&')
    .replace(/[\\[\]]/g, '\\$&'),
});

function rule(check: CheckResult): object {
  const worst = causesOf([check])[0]?.finding.severity;
  return {
    id: check.id,
    shortDescription: message(check.requirement),
    fullDescription: message(check.requirement),
    help: message(check.fix),
    properties: { tags: ['security'], ...(worst && { 'security-severity': SCORES[worst] }) },
  };
}

function result({ check, finding, audiences }: Cause, report: Report): object {
  const reach = audiences.map((one) => [who(one), someOf(one.items)].filter(Boolean).join(': ')).join('; ');
  // A finding has no line of source, and code scanning drops a result without a file. The config stands in.
  const uri = (report.config ?? 'mcp-exposure').split(/[\\/]/).map(encodeURIComponent).join('/');
  const identity = [check.id, finding.severity, finding.message].join('\n');
  return {
    ruleId: check.id,
    ruleIndex: report.checks.indexOf(check),
    level: finding.status === 'fail' ? 'error' : 'warning',
    message: message(`${finding.message} (${reach})`),
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: 1 } } }],
    partialFingerprints: { 'cause/v1': createHash('sha256').update(identity).digest('hex') },
    suppressions: finding.known ? [{ kind: 'external', justification: printable(finding.known) }] : [],
    properties: { severity: finding.severity, audiences },
  };
}

/** SARIF 2.1.0: a result for each cause. What was left undecided makes the invocation unsuccessful. */
export function sarif(report: Report): string {
  const undecided = withStatus(report.checks, 'inconclusive');
  const notifications = [
    ...(report.reason ? [{ level: 'error', message: message(report.reason) }] : []),
    ...undecided.map(({ id, reason }) => ({
      level: 'error',
      message: message(`${id} is inconclusive: ${reason}`),
      associatedRule: { id },
    })),
  ];
  const run = {
    tool: { driver: { name: 'mcp-exposure', rules: report.checks.map(rule) } },
    invocations: [
      {
        executionSuccessful: report.status !== 'inconclusive' && undecided.length === 0,
        toolExecutionNotifications: notifications,
      },
    ],
    results: worstFirst(report.checks)
      .flatMap((check) => causesOf([check]))
      .map((cause) => result(cause, report)),
    properties: { status: report.status, seed: report.seed },
  };
  return `${printableJson({ $schema: SCHEMA, version: '2.1.0', runs: [run] })}\n`;
}
