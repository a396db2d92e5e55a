import { createHash } from 'node:crypto';
import type { CheckResult } from '@mcp-exposure/probe';
import type { Report } from '../../report.js';
import { type Advice, adviceFor } from '../advice.js';
import { causesOf } from '../causes.js';
import { type Markup, markup, multiline } from '../markup.js';
import { callers, coverage, effort, tally, target, worstFirst } from '../summary.js';
import { badge, finding, withCode } from './finding.js';
import { GRID_SCRIPT, grid } from './grid.js';
import { STYLE } from './style.js';

const hash = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

const checkRow = (check: CheckResult): Markup => {
  const notes = [check.reason ?? [], coverage([check])].flat();
  return markup`<tr><td>${badge(check.status)}</td><th scope="row"><code>${check.id}</code></th><td>${withCode(check.requirement)}${notes.map((note) => markup`<br><span class="faint">${note}</span>`)}</td></tr>
`;
};

const advice = ({ title, lead, lines, otherwise }: Advice): Markup =>
  markup`<h2>${title}</h2><p>${lead}</p><pre>${multiline(lines)}</pre><p>${otherwise}</p>`;

/** One page that needs nothing else. Its policy lets the browser run our script and style, and load nothing. */
export function html(report: Report): string {
  const causes = causesOf(report.checks);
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
<p>${tally(report)}</p>
<p class="faint">${callers(report)}<br>${effort(report)}</p>
<nav aria-label="Sections"><a href="#findings">Findings</a><a href="#items">Who sees what</a><a href="#checks">Checks</a></nav>
</header>
<main>
<h2 id="findings" tabindex="-1">Findings</h2>
${causes.length > 0 ? causes.map((cause) => finding(cause, report)) : markup`<p>None.</p>`}
${adviceFor(report.checks, report.config).map(advice)}
<h2 id="items" tabindex="-1">Who sees what</h2>
${grid(report)}
<h2 id="checks" tabindex="-1">Checks</h2>
<div class="scroll"><table>
<thead><tr><th scope="col">Status</th><th scope="col">Check</th><th scope="col">Requirement</th></tr></thead>
<tbody>${worstFirst(report.checks).map(checkRow)}</tbody></table></div>
</main>
<script>${{ source: GRID_SCRIPT }}</script>
</body>
</html>
`.source;
}
