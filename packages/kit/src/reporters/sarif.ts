import { createHash } from 'node:crypto';
import type { CheckResult, Severity } from '@mcp-exposure/probe';
import type { Report, ReportedCheck } from '../report.js';
import { type Cause, causesOf, reachOf } from './causes.js';
import { type ConfigLines, configLines } from './config-lines.js';
import { printable, printableJson } from './printable.js';
import { withStatus, worstFirst } from './summary.js';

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

function result(cause: Cause, report: Report, config: ConfigLines): object {
  const { check, finding, audiences } = cause;
  // A finding has no line of source, and code scanning drops a result without one. The principal's line stands in.
  const region = { startLine: config.lineOf(finding.principal) };
  const fingerprint = createHash('sha256').update(`${check.id}\n${finding.cause}`).digest('hex').slice(0, 16);
  return {
    ruleId: check.id,
    ruleIndex: report.checks.findIndex(({ id }) => id === check.id),
    level: finding.status === 'fail' ? 'error' : 'warning',
    message: message(`${finding.message} (${reachOf(cause)})`),
    locations: [{ physicalLocation: { artifactLocation: { uri: config.uri }, region } }],
    // The only fingerprint that GitHub reads. Made from the line's text, it would merge the causes of one principal.
    partialFingerprints: { primaryLocationLineHash: `${fingerprint}:1` },
    properties: { cause: finding.cause, severity: finding.severity, audiences },
  };
}

/** GitHub ignores a result's suppressions, and would open an alert for what the baseline accepts. */
const withoutKnown = (check: ReportedCheck): ReportedCheck => ({
  ...check,
  findings: check.findings.filter(({ known }) => !known),
});

/** SARIF 2.1.0: a result for each cause. What was left undecided is a notification. */
export function sarif(report: Report): string {
  const checks = report.checks.map(withoutKnown);
  const config = configLines(report.config);
  const undecided = withStatus(report.checks, 'inconclusive');
  const notifications = [
    ...(report.reason ? [{ level: 'warning', message: message(report.reason) }] : []),
    ...undecided.map(({ id, reason }) => ({
      level: 'warning',
      message: message(`${id} is inconclusive: ${reason}`),
      associatedRule: { id },
    })),
  ];
  const run = {
    tool: { driver: { name: 'mcp-exposure', rules: checks.map(rule) } },
    invocations: [
      {
        executionSuccessful: true,
        toolExecutionNotifications: notifications,
      },
    ],
    results: worstFirst(checks)
      .flatMap((check) => causesOf([check]))
      .map((cause) => result(cause, report, config)),
    properties: { status: report.status, seed: report.seed, coverage: report.coverage },
  };
  return `${printableJson({ $schema: SCHEMA, version: '2.1.0', runs: [run] })}\n`;
}
