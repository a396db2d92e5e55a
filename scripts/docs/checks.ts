import type { Check } from '@mcp-exposure/probe';
import { checks } from '@mcp-exposure/suites';
import type { ReportedCheck } from 'mcp-exposure';
import type { FaultRun } from '../../fixtures/dist/peers/record.js';
import { renderCheck } from '../../packages/kit/dist/reporters/index.js';
import { page, pathOf, plain, table } from './markdown.js';

export const resultOf = ({ trips, report }: FaultRun): ReportedCheck | undefined =>
  report.checks.find(({ id }) => id === trips);

/** The terminal's text for the worst finding, up to its fix, with the diff's marks in the first column. */
function failure(run: FaultRun): string {
  const result = resultOf(run);
  if (!result?.findings.length) throw new Error(`${run.trips} found nothing in the fault ${run.name}`);
  return renderCheck(result, run.report)
    .replace(/\n+ {2}Fix .*/s, '')
    .replace(/^ {2}/gm, '');
}

function faultSections(runs: FaultRun[]): string[] {
  const shown = runs.find((run) => resultOf(run)?.status === 'fail') ?? runs[0];
  if (!shown) return [];
  return [
    '## A failure',
    `From a run against a bundled server with the fault \`${shown.name}\`. ${plain(shown.description)}`,
    ['````diff', failure(shown), '````'].join('\n'),
    '## Faults that it is tested against',
    table(
      ['Fault', 'What is wrong', 'Result'],
      runs.map((run) => [`\`${run.name}\``, plain(run.description), resultOf(run)?.status ?? '']),
    ),
  ];
}

function checkPage({ id, requirement, source, fix, hooks = [] }: Check, runs: FaultRun[]): string {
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
    ...faultSections(runs),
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
    const own = runs.filter(({ trips }) => trips === one.id);
    pages.set(pathOf(one.id), checkPage(one, own));
  }
  return pages;
}
