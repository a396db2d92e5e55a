import type { Check } from '@mcp-exposure/probe';
import { checks } from '@mcp-exposure/suites';
import { selectChecks } from '../select.js';
import { exitCodes } from './invocation.js';
import { print, table } from './terminal.js';

const explained = ({ id, requirement, source, fix, hooks }: Check): string =>
  `${id}\n${table([
    ['', 'Requirement', requirement],
    ['', 'Source', `${source.title} <${source.url}>`],
    ...(hooks?.length ? [['', 'Hooks', hooks.join(', ')]] : []),
    ['', 'Fix', fix],
  ])}`;

export async function explainCommand(pattern: string | undefined): Promise<number> {
  await print(
    pattern === undefined
      ? table(checks.map(({ id, requirement }) => [id, requirement]))
      : selectChecks(checks, { only: pattern }).map(explained).join('\n'),
  );
  return exitCodes.pass;
}
