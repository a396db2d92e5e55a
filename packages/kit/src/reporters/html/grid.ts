import { groupBy } from '@mcp-exposure/probe';
import type { Report } from '../../report.js';
import { type Markup, markup } from '../markup.js';
import { printable } from '../printable.js';

/** `fail` and `warn` say that a finding names this item for this principal. */
type Cell = `${'listed' | 'hidden'}${'' | ' fail' | ' warn'}`;
type GridRow = [surface: string, name: string, cells: Cell[]];

/** Draws one page of the grid at a time, so that its size does not slow the page or bury what follows. */
export const GRID_SCRIPT = `
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId('rows').textContent);
const SIZE = 10;
const SHOW = {
  all: () => true,
  hidden: (cells) => cells.some((cell) => cell.startsWith('hidden')),
  findings: (cells) => cells.some((cell) => cell.includes(' ')),
};
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const drawCell = (cell) => {
  const [seen, status] = cell.split(' ');
  const badge = status ? [' ', element('span', { className: 'badge ' + status }, status)] : [];
  return element('td', { className: seen === 'hidden' ? 'faint' : '' }, seen === 'hidden' ? '○ ' : '● ', seen, ...badge);
};
const drawRow = ([surface, name, cells]) =>
  element('tr', {}, element('th', { scope: 'row' }, element('code', {}, name), ' ', element('small', { className: 'faint' }, surface)),
    ...cells.map(drawCell));
let page = 0;
function draw(wanted) {
  const text = byId('filter').value.trim().toLowerCase();
  const found = rows.filter(([, name, cells]) => name.toLowerCase().includes(text) && SHOW[byId('show').value](cells));
  const last = Math.max(0, Math.ceil(found.length / SIZE) - 1);
  page = Math.min(Math.max(wanted, 0), last);
  const shown = found.slice(page * SIZE, (page + 1) * SIZE);
  byId('grid').tBodies[0].replaceChildren(...shown.map(drawRow));
  const [from, to, total] = [page * SIZE + 1, page * SIZE + shown.length, found.length].map((n) => n.toLocaleString('en-US'));
  byId('range').textContent = found.length ? from + ' to ' + to + ' of ' + total : 'No item matches';
  byId('previous').setAttribute('aria-disabled', page === 0);
  byId('next').setAttribute('aria-disabled', page === last);
}
byId('filter').addEventListener('input', () => draw(0));
byId('show').addEventListener('change', () => draw(0));
byId('previous').addEventListener('click', () => draw(page - 1));
byId('next').addEventListener('click', () => draw(page + 1));
draw(0);
`;

/** Items with a finding come first, then those that are hidden from someone. */
function gridRows({ matrix, principals, checks }: Report): GridRow[] {
  const named = checks.flatMap(({ findings }) =>
    findings.flatMap(({ items, principal, status }) => items.map((item) => ({ item, principal, status }))),
  );
  const byItem = groupBy(named, ({ item }) => item);
  const rows = matrix.map(({ surface, name, visibleTo }): GridRow => {
    const cells = principals.map((principal): Cell => {
      const seen = visibleTo.includes(principal.name) ? 'listed' : 'hidden';
      const found = byItem.get(name)?.filter((one) => one.principal === principal.name) ?? [];
      if (found.length === 0) return seen;
      return `${seen} ${found.some(({ status }) => status === 'fail') ? 'fail' : 'warn'}`;
    });
    return [surface, printable(name), cells];
  });
  const weight = ([, , cells]: GridRow): number =>
    ['hidden', 'warn', 'fail'].findLastIndex((mark) => cells.some((cell) => cell.endsWith(mark)));
  return rows.sort((a, b) => weight(b) - weight(a));
}

/** Principals against items. */
export function grid(report: Report): Markup {
  // To a caller who cannot log in, every item is hidden. That column would only drown the others.
  const principals = report.principals.filter(({ protocols }) => protocols.length > 0);
  // Entities mean nothing inside a script element; with no `<` in it, nothing can end it early.
  const data: Markup = { source: JSON.stringify(gridRows({ ...report, principals })).replaceAll('<', '\\u003c') };
  return markup`<div class="controls">
<label>Name <input id="filter" type="search"></label>
<label>Show <select id="show"><option value="all">all items</option><option value="hidden">hidden from someone</option><option value="findings">with findings</option></select></label>
<span><button id="previous" type="button">Previous</button> <button id="next" type="button">Next</button></span>
<span id="range" role="status"></span>
</div>
<noscript>The grid needs JavaScript. The JSON report holds the same rows under "matrix".</noscript>
<div class="scroll"><table id="grid">
<thead><tr><th scope="col">Item</th>${principals.map(({ name }) => markup`<th scope="col">${name}</th>`)}</tr></thead>
<tbody></tbody></table></div>
<script type="application/json" id="rows">${data}</script>`;
}
