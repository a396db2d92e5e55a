import type { Check } from '@mcp-exposure/probe';
import { checks } from '@mcp-exposure/suites';
import { renderCheck } from '../../packages/kit/dist/reporters/index.js';
import { page, pathOf, plain, table } from './markdown.js';
import type { FaultRun } from './runs.js';

/** The terminal's text for the worst finding, up to its fix, with the diff's marks in the first column. */
function failure({ fault, report }: FaultRun): string {
  const [result] = report.checks;
  if (!result?.findings.length) throw new Error(`${fault.trips} found nothing in the fault ${fault.name}`);
  return renderCheck(result, report)
    .replace(/\n+ {2}Fix .*/s, '')
    .replace(/^ {2}/gm, '');
}

function checkPage({ id, requirement, source, fix, hooks = [] }: Check, runs: FaultRun[]): string {
  const shown = runs.find(({ report }) => report.status === 'fail') ?? runs[0];
  if (!shown) throw new Error(`${id} has no fault`);
  const needed = hooks.map((hook) => `\`${hook}\``).join(', ');
  return page(id.replace('/', ': '), [
    plain(requirement),
    [
      `- **Run it:** \`mcp-exposure check --only ${id}\``,
      `- **Source:** [${plain(source.title)}](${source.url})`,
      `- **Hooks:** ${needed ? `needs ${needed}; see [hooks](../../docs/hooks.md)` : 'none needed'}`,
    ].join('\n'),
    '## Fix',
    plain(fix),
    '## A failure',
    `From a run against the bundled server with the fault \`${shown.fault.name}\`. ${plain(shown.fault.description)}`,
    ['````diff', failure(shown), '````'].join('\n'),
    '## Faults that it is tested against',
    table(
      ['Fault', 'What is wrong', 'Result'],
      runs.map(({ fault, report }) => [`\`${fault.name}\``, plain(fault.description), report.checks[0]?.status ?? '']),
    ),
  ]);
}

/** The index of checks and a page for each, by path. */
export function checkPages(runs: FaultRun[]): Map<string, string> {
  const rows = checks.map(({ id, requirement, hooks = [] }) => [
    `[${id}](${pathOf(id)})`,
    plain(requirement),
    hooks.join(', '),
  ]);
  const children = checks.map(({ id }) => pathOf(id));
  const pages = new Map([['checks.md', page('Checks', [table(['Check', 'Requirement', 'Hooks'], rows)], children)]]);
  for (const one of checks) {
    const own = runs.filter(({ fault }) => fault.trips === one.id);
    pages.set(pathOf(one.id), checkPage(one, own));
  }
  return pages;
}
