import { createHash } from 'node:crypto';
import type { CheckResult } from '@mcp-exposure/probe';
import type { Report } from '../../report.js';
import { type Advice, adviceFor } from '../advice.js';
import { causesOf } from '../causes.js';
import { doubtsOf } from '../doubts.js';
import { type Markup, markup, multiline } from '../markup.js';
import { callers, counts, coverageOf, effort, remarks, samples, target, withStatus, worstFirst } from '../summary.js';
import { count } from '../wording.js';
import { badge, disclosure, doubt, finding, withCode } from './finding.js';
import { GRID_SCRIPT, grid } from './grid.js';
import { STYLE } from './style.js';

const hash = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

const checkRow = (check: CheckResult): Markup => {
  const notes = [check.reason ?? [], samples([check])].flat();
  return markup`<tr><td>${badge(check.status)}</td><th scope="row"><code>${check.id}</code></th><td>${withCode(check.requirement)}${notes.map((note) => markup`<br><span class="faint">${withCode(note)}</span>`)}</td></tr>
`;
};

const advice = ({ title, sentences, lines }: Advice): Markup =>
  markup`<h3>${title}</h3>${sentences.map((sentence) => markup`<p>${sentence}</p>`)}<pre>${multiline(lines)}</pre>`;

const checkTable = (checks: CheckResult[]): Markup => markup`<div class="scroll"><table class="checks">
<thead><tr><th scope="col">Status</th><th scope="col">Check</th><th scope="col">Requirement</th></tr></thead>
<tbody>${checks.map(checkRow)}</tbody></table></div>`;

const coverage = (report: Report): Markup[] =>
  coverageOf(report).map(
    ({ surface, hidden, tried }) =>
      markup`<li class="${tried < hidden && 'inconclusive'}"><b>${tried.toLocaleString('en-US')} of ${hidden.toLocaleString('en-US')}</b> hidden ${surface} tried</li>`,
  );

/** One page that needs nothing else. Its policy lets the browser run our script and style, and load nothing. */
export function html(report: Report): string {
  const articles = [
    ...causesOf(report.checks).map((cause) => finding(cause, report)),
    ...doubtsOf(report.checks).map(doubt),
  ];
  const skipped = withStatus(report.checks, 'skipped');
  const steps = adviceFor(report, true);
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${hash(STYLE)}; script-src ${hash(GRID_SCRIPT)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcp-exposure: ${report.status}</title>
<style>${{ source: STYLE }}</style>
</head>
<body>
<header>
<h1>${badge(report.status)} ${target(report)}</h1>
<p>${[counts(report), ...remarks(report)].join(' ')}</p>
<ul class="coverage" aria-label="Coverage">${coverage(report)}</ul>
<p class="faint">${effort(report)}</p>
<nav aria-label="Sections"><a href="#items">Who sees what</a><a href="#findings">Findings</a><a href="#checks">Checks</a></nav>
</header>
<main>
<h2 id="items" tabindex="-1">Who sees what</h2>
<p class="faint">${callers(report)}</p>
${grid(report)}
<h2 id="findings" tabindex="-1">Findings</h2>
${articles.length > 0 ? articles : markup`<p>None.</p>`}
${steps.length > 0 && markup`<h2>To check more</h2>${steps.map(advice)}`}
<h2 id="checks" tabindex="-1">Checks</h2>
${checkTable(worstFirst(report.checks).filter((check) => !skipped.includes(check)))}
${skipped.length > 0 && disclosure(count(skipped.length, 'skipped check'), checkTable(skipped))}
</main>
<script>${{ source: GRID_SCRIPT }}</script>
</body>
</html>
`.source;
}
