import { styleText } from 'node:util';
import type { CheckResult, Exchange, Finding, Status } from '@mcp-exposure/probe';
import { groupBy } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { type Advice, adviceFor } from './advice.js';
import { type Cause, causesOf, fixesOf, idsOf, who } from './causes.js';
import { abridge, answerLine, evidenceOf, requestLine } from './evidence.js';
import { printable } from './printable.js';
import { replay, resend } from './replay.js';
import { callers, coverage, effort, STATUSES, tally, target, withStatus } from './summary.js';
import { clip, count, someOf } from './wording.js';

export interface RenderOptions {
  color?: boolean;
  /** Shows every check, warnings in full, and the advice on hooks. */
  verbose?: boolean;
}

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'magenta' | 'cyan';
/** Text stays apart from its style until `print`, the one place that makes it safe for a terminal. */
type Span = string | [Style, string];
type Row = Span[];

const COLORS: Record<Status, Style> = {
  fail: 'red',
  inconclusive: 'magenta',
  warn: 'yellow',
  pass: 'green',
  skipped: 'dim',
};
const MARKS = { '-': 'green', '+': 'red', ' ': 'dim' } as const;
const MOST_EXCHANGES = 6;

function print(blocks: Row[][], { color }: RenderOptions): string {
  const paint = (span: Span): string => {
    if (typeof span === 'string') return printable(span);
    return color ? styleText(span[0], printable(span[1]), { validateStream: false }) : printable(span[1]);
  };
  return blocks
    .filter((rows) => rows.length > 0)
    .map((rows) => rows.map((row) => row.map(paint).join('')).join('\n'))
    .join('\n\n');
}

const badge = (status: Status): Span => [COLORS[status], status.toUpperCase()];
const field = (label: string, ...spans: Span[]): Row => [['dim', `  ${label.padEnd(9)}`], ...spans];
const labelOnce = (label: string, texts: string[]): Row[] => texts.map((text, at) => field(at ? '' : label, text));

const exchangeRows = (exchange: Exchange, item?: string): Row[] => [
  field(exchange.role === 'control' ? 'Control' : 'Sent', `${exchange.principal}: ${requestLine(exchange)}`),
  field('Got', answerLine(exchange, item)),
];

function evidenceRows({ exchanges, items }: Finding): Row[] {
  const { pair, others } = evidenceOf(exchanges);
  if (!pair) {
    const earlier = others.length - MOST_EXCHANGES;
    const gap = earlier > 0 ? [field('', ['dim', `… ${count(earlier, 'earlier exchange')} in the JSON report`])] : [];
    return [...gap, ...others.slice(-MOST_EXCHANGES).flatMap((exchange) => exchangeRows(exchange, items[0]))];
  }
  return [
    [],
    [['dim', `  As ${pair.hidden.principal}:`]],
    [['green', `  - missing  ${requestLine(pair.missing)}`]],
    [['red', `  + hidden   ${requestLine(pair.hidden)}`]],
    ...abridge(pair.diff, 24).map(({ mark, text }): Row => [[MARKS[mark], `  ${mark} ${text}`]]),
    [],
  ];
}

function causeRows(cause: Cause, command: string[]): Row[] {
  const { finding, audiences } = cause;
  return [
    [badge(finding.status), ' ', ['bold', idsOf(cause)], ['dim', ` (${finding.severity})`]],
    ['  ', ['bold', clip(finding.message, 1000)]],
    ...audiences.flatMap((audience) => [
      field('Who', who(audience)),
      ...(audience.items.length > 0 ? [field('Items', someOf(audience.items))] : []),
    ]),
    ...labelOnce('Known', finding.known ? [finding.known] : []),
    ...labelOnce('Story', finding.story?.map((step, at) => `${at + 1}. ${step}`) ?? []),
    ...evidenceRows(finding),
    ...labelOnce('Fix', fixesOf(cause)),
    ...(command.length > 0 ? [[['dim', '  Replay']] satisfies Row] : []),
    ...command.map((line): Row => [['cyan', `    ${line}`]]),
  ];
}

/** The lines for the config start in the first column, so that they can be pasted as they are. */
const adviceRows = ({ title, lead, lines, otherwise }: Advice): Row[] => [
  [['bold', title]],
  [lead],
  [],
  ...lines.map((line): Row => [['cyan', line]]),
  [],
  [otherwise],
];

/** Such as `listing/{pages,live}`: forty ids fit in a few lines. */
const bySuite = (checks: CheckResult[]): string[] =>
  [...groupBy(checks, ({ id }) => id.slice(0, id.indexOf('/') + 1))].map(([suite, members]) => {
    const names = members.map(({ id }) => id.slice(suite.length)).join(', ');
    return members.length > 1 ? `${suite}{${names}}` : suite + names;
  });

function statusRows(status: Status, checks: CheckResult[]): Row[] {
  return [...groupBy(withStatus(checks, status), (check) => check.reason ?? '')].flatMap(([reason, alike]) => [
    ...bySuite(alike).map((ids): Row => [[COLORS[status], status.padEnd(13)], ids]),
    ...(reason
      ? [[['dim', `${' '.repeat(15)}${status === 'fail' ? 'also: ' : ''}${clip(reason, 1000)}`]] satisfies Row]
      : []),
  ]);
}

const coverageRows = (checks: CheckResult[]): Row[] => {
  const samples = coverage(checks);
  return samples.length > 0 ? [[['bold', 'Sampled: '], someOf(samples)]] : [];
};

/** The report for a terminal. */
export function pretty(report: Report, options: RenderOptions): string {
  const { checks } = report;
  const blocks: Row[][] = [
    [[['bold', 'mcp-exposure'], ` ${target(report)}`], [callers(report)], [['dim', effort(report)]]],
    ...causesOf(checks).map((cause) => causeRows(cause, replay(cause, report))),
    STATUSES.flatMap((status) => statusRows(status, checks)),
    coverageRows(checks),
    ...adviceFor(checks, report.config).map(adviceRows),
    [[badge(report.status), ` ${tally(report)}`]],
  ];
  return `${print(blocks, options)}\n`;
}

/** All that the terminal report says about one check. */
export function renderCheck(result: CheckResult, report: Report, options: RenderOptions = {}): string {
  const blocks: Row[][] = [
    ...causesOf([result]).map((cause) => causeRows(cause, resend(cause, report) ?? [])),
    result.reason || result.findings.length === 0 ? statusRows(result.status, [result]) : [],
    coverageRows([result]),
    ...adviceFor([result], report.config).map(adviceRows),
    [[['dim', `Requirement: ${result.requirement}`]], [['dim', `Seed: ${report.seed}`]]],
  ];
  return print(blocks, options);
}
