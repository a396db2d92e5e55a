import type { Exchange, Finding, Status } from '@mcp-exposure/probe';
import type { Report } from '../../report.js';
import { type Audience, type Cause, idsOf, storyOf, who } from '../causes.js';
import type { SharedDoubt } from '../doubts.js';
import { abridge, answerLine, answerLines, type Evidence, evidenceOf, type Line, requestLine } from '../evidence.js';
import { excerptOf } from '../excerpt.js';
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

export const disclosure = (summary: string, content: Markup | Markup[]): Markup =>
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
  const lines = abridge(pair?.diff ?? [], MOST_LINES);
  const without = (other: Line['mark']): Line[] => lines.filter(({ mark }) => mark !== other);
  const compared = pair ? [figure(pair.hidden, without('-')), figure(pair.missing, without('+'))] : [];
  const figures = [...compared, ...others.map(alone)];
  return disclosure(count(figures.length, 'exchange'), markup`<div class="pair">${figures}</div>`);
}

function audience(one: Audience): Markup {
  const { items } = one;
  return markup`<p><span class="faint">${who(one)}${items.length > 0 && ':'}</span> <code>${someOf(items, MOST_ITEMS)}</code></p>
${items.length > MOST_ITEMS && disclosure(`All ${count(items.length, 'item')}`, markup`<pre>${multiline(items)}</pre>`)}`;
}

function quotation(found: Finding): Markup | false {
  const passages = excerptOf(found).map(({ text, leaked }) => (leaked ? markup`<mark>${text}</mark>` : text));
  return passages.length > 0 && markup`<blockquote>${passages}</blockquote>`;
}

/** One cause: a sentence and what leaked. The exchanges are folded, with hidden and missing side by side. */
export function finding(cause: Cause, report: Report): Markup {
  const { status, severity, message, story, known } = cause.finding;
  const command = replay(cause, report);
  return markup`<article class="${status}">
<h3>${message}</h3>
<p class="faint">${badge(status)} ${severity} · ${idsOf(cause)}</p>
${quotation(cause.finding)}
${cause.audiences.map(audience)}
${known && markup`<p><b>Known:</b> ${known}</p>`}
${story && markup`<pre>${multiline(storyOf(cause.finding))}</pre>`}
<p><b>Fix:</b> ${withCode(cause.check.fix)}</p>
${cause.finding.exchanges.length > 0 && exchanges(evidenceOf(cause.finding.exchanges))}
${command.length > 0 && disclosure('Replay', markup`<pre>${multiline(command)}</pre>`)}
</article>
`;
}

/** What is undecided, with the answer that made it so. */
export const doubt = ({ ids, reason, items, exchange, settle }: SharedDoubt): Markup =>
  markup`<article class="inconclusive">
<h3>${reason.replace(/^./, (first) => first.toUpperCase())}</h3>
<p class="faint">${badge('inconclusive')} ${ids.join(', ')}</p>
${items.length > 0 && markup`<p><code>${someOf(items, MOST_ITEMS)}</code></p>`}
${exchange && markup`<blockquote>${answerLine(exchange)}</blockquote>`}
${settle && markup`<p>In the config, this would settle it:</p><pre>${multiline(settle.split('\n'))}</pre>`}
${exchange && exchanges({ others: [exchange] })}
</article>
`;
