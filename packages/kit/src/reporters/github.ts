import type { Exchange } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { adviceFor } from './advice.js';
import { type Cause, causesOf, idsOf, storyOf, who } from './causes.js';
import { doubtsOf, type SharedDoubt } from './doubts.js';
import { abridge, answerLine, evidenceOf, requestLine } from './evidence.js';
import { printable } from './printable.js';
import { replay } from './replay.js';
import { callers, effort, samples, tally, target, worstFirst } from './summary.js';
import { clip, count, someOf } from './wording.js';

// GitHub drops a step summary of over 1 MiB whole.
const FINDINGS_BYTES = 600_000;

const longestRun = (text: string): number =>
  (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);

/** Our own sentences, which may quote a server. Entities are text wherever they stand, even in a table. */
const prose = (text: string): string =>
  printable(clip(text, 1000))
    .replace(/[&<>\\`*_[\]|~#$!]/g, (character) => `&#${character.charCodeAt(0)};`)
    // GitHub links whatever looks like an address, after it has decoded entities. An empty comment splits one up.
    .replace(/:(?=\/\/)|(?<=www)\.|@/gi, '<!---->$&');

function fenced(language: string, lines: string[]): string[] {
  if (lines.length === 0) return [];
  const body = lines.map(printable).join('\n');
  const fence = '`'.repeat(Math.max(3, longestRun(body) + 1));
  return [`${fence}${language}\n${body}\n${fence}`];
}

const exchangeLines = (exchange: Exchange, item?: string): string[] => [
  `${exchange.principal}: ${requestLine(exchange)}`,
  `  ${answerLine(exchange, item)}`,
];

function evidence({ finding }: Cause): string[] {
  const { pair, others } = evidenceOf(finding.exchanges);
  if (!pair) {
    const lines = others.slice(-6).flatMap((one) => exchangeLines(one, finding.leaked?.[0] ?? finding.items[0]));
    return fenced('text', lines);
  }
  return fenced('diff', [
    `- missing  ${requestLine(pair.missing)}`,
    `+ hidden   ${requestLine(pair.hidden)}`,
    ...abridge(pair.diff, 12).map(({ mark, text }) => `${mark} ${text}`),
  ]);
}

function section(cause: Cause, report: Report): string {
  const { finding, audiences } = cause;
  return [
    `### ${finding.status.toUpperCase()} ${prose(idsOf(cause))} (${finding.severity})`,
    `**Cause:** ${prose(finding.message)}`,
    ...(finding.known ? [`**Known:** ${prose(finding.known)}`] : []),
    audiences.map((one) => `- **${prose(who(one))}** ${prose(someOf(one.items, 20))}`).join('\n'),
    ...fenced('text', storyOf(finding)),
    ...evidence(cause),
    `**Fix:** ${prose(cause.check.fix)}`,
    ...fenced('sh', replay(cause, report)).map(
      (block) => `<details><summary>Replay</summary>\n\n${block}\n\n</details>`,
    ),
  ].join('\n\n');
}

const doubtSection = ({ ids, reason, items, exchange, settle }: SharedDoubt): string =>
  [
    `### INCONCLUSIVE ${prose(someOf(ids))}`,
    prose(items.length > 0 ? `${reason} (${someOf(items, 20)})` : reason),
    ...fenced('text', exchange ? exchangeLines(exchange) : []),
    ...fenced('yaml', settle?.split('\n') ?? []),
  ].join('\n\n');

function withinBudget(sections: string[]): string[] {
  let bytes = 0;
  const kept = sections.filter((text) => {
    bytes += Buffer.byteLength(text);
    return bytes < FINDINGS_BYTES;
  });
  const left = sections.length - kept.length;
  return left > 0 ? [...kept, `The JSON and HTML reports hold ${count(left, 'more finding')}.`] : kept;
}

/** Markdown for a GitHub step summary. */
export function github(report: Report): string {
  const { checks } = report;
  const rows = worstFirst(checks).map(
    ({ id, status, reason }) => `| ${status} | ${prose(id)} | ${prose(reason ?? '')} |`,
  );
  const sampled = samples(checks);
  const blocks = [
    `## mcp-exposure: ${report.status.toUpperCase()}`,
    prose(tally(report)),
    prose(`Checked ${target(report)}: ${callers(report)}. ${effort(report)}.`),
    ...withinBudget([
      ...causesOf(checks).map((cause) => section(cause, report)),
      ...doubtsOf(checks).map(doubtSection),
      ...adviceFor(report).map(({ title, sentences, lines }) =>
        [`### ${title}`, ...sentences.map(prose), ...fenced('yaml', lines)].join('\n\n'),
      ),
    ]),
    '### Checks',
    ['| Status | Check | Reason |', '|---|---|---|', ...rows].join('\n'),
    ...(sampled.length > 0 ? [`Sampled: ${prose(someOf(sampled))}`] : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}
