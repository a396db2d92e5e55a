import type { Exchange, Status } from '@mcp-exposure/probe';
import type { Report } from '../../report.js';
import { type Audience, type Cause, fixesOf, idsOf, who } from '../causes.js';
import { abridge, answerLines, type Evidence, evidenceOf, type Line, requestLine } from '../evidence.js';
import { type Markup, markup, multiline } from '../markup.js';
import { replay } from '../replay.js';
import { count, someOf } from '../wording.js';

const MOST_LINES = 60;
const MOST_ITEMS = 8;
const ROLES = { hidden: 'Hidden', missing: 'Missing', control: 'Control', step: 'Step' };

export const badge = (status: Status): Markup => markup`<span class="badge ${status}">${status}</span>`;

/** A check's own sentences mark code with backticks. */
export const withCode = (text: string): Markup[] =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? markup`<code>${part}</code>` : markup`${part}`));

const disclosure = (summary: string, content: Markup | Markup[]): Markup =>
  markup`<details><summary>${summary}</summary>${content}</details>`;

function figure(exchange: Exchange, lines: Line[]): Markup {
  const shown = lines.map(({ mark, text }) =>
    mark === ' ' ? text : markup`<mark class="${mark === '+' ? 'fail' : 'pass'}">${text}</mark>`,
  );
  return markup`<figure><figcaption><b>${ROLES[exchange.role]}</b>, as ${exchange.principal}<br><code>${requestLine(exchange)}</code></figcaption><pre>${multiline(shown)}</pre></figure>`;
}

function alone(exchange: Exchange): Markup {
  const lines = answerLines(exchange).map((text): Line => ({ mark: ' ', text }));
  return figure(exchange, abridge(lines, MOST_LINES));
}

function exchanges({ pair, others }: Evidence): Markup {
  const rest = markup`<div class="pair">${others.map(alone)}</div>`;
  if (!pair) return others.length > 2 ? disclosure(count(others.length, 'exchange'), rest) : rest;
  const lines = abridge(pair.diff, MOST_LINES);
  const without = (other: Line['mark']): Line[] => lines.filter(({ mark }) => mark !== other);
  return markup`<div class="pair">${figure(pair.hidden, without('-'))}${figure(pair.missing, without('+'))}</div>
${others.length > 0 && disclosure(count(others.length, 'more exchange'), rest)}`;
}

function audience(one: Audience): Markup {
  const { items } = one;
  return markup`<p><span class="faint">${who(one)}${items.length > 0 && ':'}</span> <code>${someOf(items, MOST_ITEMS)}</code></p>
${items.length > MOST_ITEMS && disclosure(`All ${count(items.length, 'item')}`, markup`<pre>${multiline(items)}</pre>`)}`;
}

/** One cause, with hidden and missing side by side. */
export function finding(cause: Cause, report: Report): Markup {
  const { status, severity, message, story, known } = cause.finding;
  const command = replay(cause, report);
  return markup`<article class="${status}">
<h3>${badge(status)} ${idsOf(cause)} <span class="faint">(${severity})</span></h3>
<p>${message}</p>
${known && markup`<p><b>Known:</b> ${known}</p>`}
${cause.audiences.map(audience)}
${story && markup`<ol>${story.map((step) => markup`<li>${step}</li>`)}</ol>`}
${exchanges(evidenceOf(cause.finding.exchanges))}
${fixesOf(cause).map((fix) => markup`<p><b>Fix:</b> ${withCode(fix)}</p>`)}
${command.length > 0 && disclosure('Replay', markup`<pre>${multiline(command)}</pre>`)}
</article>
`;
}
