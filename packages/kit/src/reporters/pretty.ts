import { type CheckResult, type Exchange, type Finding, groupBy, type Status } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { type Advice, adviceFor } from './advice.js';
import { type Cause, causesOf, idsOf, reachOf, storyOf, who } from './causes.js';
import { doubtsOf, type SharedDoubt } from './doubts.js';
import { abridge, answerLine, evidenceOf, requestLine } from './evidence.js';
import { replay, resend } from './replay.js';
import { badge, COLORS, field, labelOnce, print, type Row } from './rows.js';
import { callers, effort, STATUSES, samples, tally, target, withStatus } from './summary.js';
import { clip, count, someOf } from './wording.js';

export interface RenderOptions {
  color?: boolean;
  /** Shows every check, warnings in full, and the advice on hooks. */
  verbose?: boolean;
}

const MARKS = { '-': 'green', '+': 'red', ' ': 'dim' } as const;
const MOST_EXCHANGES = 6;
const MOST_DOUBTS = 5;

const exchangeRows = (exchange: Exchange, item?: string): Row[] => [
  field(exchange.role === 'control' ? 'Control' : 'Sent', `${exchange.principal}: ${requestLine(exchange)}`),
  field('Got', answerLine(exchange, item)),
];

function evidenceRows({ exchanges, items, leaked }: Finding): Row[] {
  const { pair, others } = evidenceOf(exchanges);
  if (!pair) {
    const earlier = others.length - MOST_EXCHANGES;
    const gap = earlier > 0 ? [field('', ['dim', `… ${count(earlier, 'earlier exchange')} in the JSON report`])] : [];
    return [
      ...gap,
      ...others.slice(-MOST_EXCHANGES).flatMap((exchange) => exchangeRows(exchange, leaked?.[0] ?? items[0])),
    ];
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
    ...labelOnce('Leaked', finding.leaked?.length ? [someOf(finding.leaked)] : []),
    ...labelOnce('Known', finding.known ? [finding.known] : []),
    ...labelOnce(finding.exchanges.length > 0 ? 'Steps' : 'Details', storyOf(finding)),
    ...evidenceRows(finding),
    ...labelOnce('Fix', [cause.check.fix]),
    ...(command.length > 0 ? [[['dim', '  Replay']] satisfies Row] : []),
    ...command.map((line): Row => [['cyan', `    ${line}`]]),
  ];
}

const doubtRows = ({ ids, reason, items, exchange, settle }: SharedDoubt): Row[] => [
  [badge('inconclusive'), ' ', ['bold', someOf(ids)]],
  ['  ', clip(reason, 1000)],
  ...labelOnce('Items', items.length > 0 ? [someOf(items)] : []),
  ...(exchange ? exchangeRows(exchange) : []),
  ...labelOnce('Settle', settle?.split('\n') ?? []),
];

function doubtBlocks(checks: CheckResult[], most = Infinity): Row[][] {
  const doubts = doubtsOf(checks);
  const more = doubts.length - most;
  const rest: Row[] = more > 0 ? [[['dim', `… and ${count(more, 'more doubt')}, under --verbose`]]] : [];
  return [...doubts.slice(0, most).map(doubtRows), rest];
}

/** The lines for the config start in the first column, so that they can be pasted as they are. */
const adviceRows = ({ title, sentences, lines }: Advice): Row[] => [
  [['bold', title]],
  ...sentences.map((sentence): Row => [sentence]),
  [],
  ...lines.map((line): Row => [['cyan', line]]),
];

/** Such as `listing/{pages,live}`: forty ids fit in a few lines. */
const bySuite = (checks: CheckResult[]): string[] =>
  [...groupBy(checks, ({ id }) => id.slice(0, id.indexOf('/') + 1))].map(([suite, members]) => {
    const names = members.map(({ id }) => id.slice(suite.length)).join(', ');
    return members.length > 1 ? `${suite}{${names}}` : suite + names;
  });

const statusRow = (status: Status, text: string): Row => [[COLORS[status], status.padEnd(13)], text];
const noteRow = (text: string): Row => [['dim', `${' '.repeat(15)}${clip(text, 1000)}`]];

/** Checks by id. The reason of one that is undecided is left out, since its doubts have said it. */
function statusRows(status: Status, checks: CheckResult[]): Row[] {
  const reasonOf = ({ reason = '' }: CheckResult): string =>
    status === 'fail' || status === 'inconclusive' ? '' : reason;
  return [...groupBy(withStatus(checks, status), reasonOf)].flatMap(([reason, alike]) => [
    ...bySuite(alike).map((ids) => statusRow(status, ids)),
    ...(reason ? [noteRow(reason)] : []),
  ]);
}

/** What needs no action, in few lines. */
function briefRows(checks: CheckResult[], warnings: Cause[]): Row[] {
  const [passed, skipped] = [withStatus(checks, 'pass'), withStatus(checks, 'skipped')];
  const suites = groupBy(passed, ({ id }) => id.replace(/\/.*/, ''));
  return [
    ...warnings.flatMap((cause) => [
      statusRow('warn', `${idsOf(cause)}: ${clip(cause.finding.message, 1000)}`),
      noteRow(`${reachOf(cause)}${cause.finding.known ? `. Known: ${cause.finding.known}` : ''}`),
    ]),
    ...[...groupBy(withStatus(checks, 'warn'), ({ reason }) => reason)].flatMap(([reason, alike]) =>
      reason ? [statusRow('warn', bySuite(alike).join(', ')), noteRow(reason)] : [],
    ),
    ...(passed.length > 0
      ? [statusRow('pass', `${count(passed.length, 'check')} in ${[...suites.keys()].join(', ')}`)]
      : []),
    ...passed.flatMap(({ id, reason }) => (reason ? [noteRow(`${id}: ${reason}`)] : [])),
    ...(skipped.length > 0
      ? [
          statusRow(
            'skipped',
            `${count(skipped.length, 'check')}. --verbose says why, and which hooks would check more`,
          ),
        ]
      : []),
  ];
}

const sampleRows = (checks: CheckResult[]): Row[] => {
  const some = samples(checks);
  return some.length > 0 ? [[['bold', 'Sampled: '], someOf(some)]] : [];
};

/** The report for a terminal. */
export function pretty(report: Report, { color, verbose }: RenderOptions): string {
  const { checks } = report;
  const causes = causesOf(checks);
  const brief = verbose ? [] : causes.filter(({ finding }) => finding.status === 'warn');
  const blocks: Row[][] = [
    [[['bold', 'mcp-exposure'], ` ${target(report)}`], [callers(report)], [['dim', effort(report)]]],
    ...causes.filter((cause) => !brief.includes(cause)).map((cause) => causeRows(cause, replay(cause, report))),
    ...doubtBlocks(checks, verbose ? undefined : MOST_DOUBTS),
    [
      ...(verbose ? STATUSES.flatMap((status) => statusRows(status, checks)) : briefRows(checks, brief)),
      ...sampleRows(checks),
    ],
    ...adviceFor(report, verbose).map(adviceRows),
    [[badge(report.status), ` ${tally(report)}`]],
  ];
  return `${print(blocks, color)}\n`;
}

/** All that the verbose terminal report says about one check. */
export function renderCheck(result: CheckResult, report: Report, { color }: RenderOptions = {}): string {
  const open = result.status === 'fail' || result.status === 'inconclusive';
  const blocks: Row[][] = [
    ...causesOf([result]).map((cause) => causeRows(cause, resend(cause, report) ?? [])),
    ...doubtBlocks([result]),
    !open && (result.reason || result.findings.length === 0) ? statusRows(result.status, [result]) : [],
    sampleRows([result]),
    ...adviceFor({ ...report, checks: [result] }, true).map(adviceRows),
    [[['dim', `Requirement: ${result.requirement}`]], [['dim', `Seed: ${report.seed}`]]],
  ];
  return print(blocks, color);
}
