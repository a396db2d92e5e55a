import type { CheckResult, Hooks, Surface } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import { surfaces } from '../select.js';
import { printable } from './printable.js';
import { count, INVALID_CALLS, unique, validation } from './wording.js';

/** Something the reader can do to have more decided: sentences, the last of which leads to lines for the config. */
export interface Advice {
  title: string;
  sentences: string[];
  lines: string[];
}

type Advised = Pick<Report, 'checks' | 'config' | 'writers'>;

const HOOKS: Record<string, string> = {
  policy: 'gets { principal, tool, hidden }: withhold that tool, or put it back',
  pause: 'gets { paused }: pause or resume the server',
  outage: 'gets { failing }: make the policy lookup fail, or work again',
  touch: 'gets { uri }: announce that this resource changed',
  holder: 'returns { during, after }: what the current-server holder held',
  contexts: 'returns [{ ability, context }]: the calls of the exposure filter',
  effects: 'returns { NAME: count }: how often each handler has run',
  target: 'returns { arguments, altered }: a disposable target to confirm',
  refusal: 'returns { code }: the code of the last refusal',
} satisfies Record<keyof Hooks, string>;

/** The `calls` levels that would try what safety held back, the safer first. */
export function neededCalls({ checks, writers }: Advised): ('invalid' | 'all')[] {
  const levels = checks.filter((check) => check.untried).map((check) => check.needsCalls ?? 'all');
  // A check names the level that tries all of its items, although the safer one may try most.
  if (levels.length > 0 && writers) levels.push('invalid');
  return (['invalid', 'all'] as const).filter((level) => levels.includes(level));
}

function untriedLines(names: [Surface, string[]][], config: string | undefined): string[] {
  const quote = (text: string): string => printable(JSON.stringify(text));
  const entries = [
    ...names.map(([surface, list]) => [surface, `[${list.map(quote).join(', ')}]`]),
    ['reason', quote('not safe to call on this server')],
  ];
  if (!config || /\.ya?ml$/i.test(config)) return ['untried:', ...entries.map(([key, value]) => `  ${key}: ${value}`)];
  const key = (name = ''): string => (/\.jsonc?$/i.test(config) ? quote(name) : name);
  return [`${key('untried')}: { ${entries.map(([name, value]) => `${key(name)}: ${value}`).join(', ')} },`];
}

function untriedAdvice(report: Advised): Advice[] {
  const { checks, config, writers } = report;
  const levels = neededCalls(report);
  const names = surfaces
    .map((surface): [Surface, string[]] => [
      surface,
      unique(checks.flatMap((check) => check.untried?.[surface] ?? [])).sort(),
    ])
    .filter(([, list]) => list.length > 0);
  if (names.length === 0) return [];
  const place = config
    ? `${config}, with any names that "untried" already has`
    : 'a config (mcp-exposure init writes one)';
  return [
    {
      title: `${count(names.flatMap(([, list]) => list).length, 'item')} may change data, and went untried`,
      sentences: [
        ...(levels.includes('invalid')
          ? [`Run again with --calls invalid. ${INVALID_CALLS}`, ...(writers ? [validation(writers)] : [])]
          : []),
        ...(levels.includes('all')
          ? [
              'Some can only be tried with a valid call: name them under "arguments", or pass --calls all. ' +
                'A tool whose gate is broken then really runs, so use a server whose data you can lose.',
            ]
          : []),
        `To leave them untried, as a warning, put this in ${place}:`,
      ],
      lines: untriedLines(names, config),
    },
  ];
}

function hookAdvice(checks: readonly CheckResult[]): Advice[] {
  const hooks = unique(checks.flatMap((check) => check.missingHooks ?? []));
  if (hooks.length === 0) return [];
  const width = Math.max(...hooks.map((hook) => hook.length));
  const line = (hook: string): string =>
    `  ${hook}: [./hook, ${hook}]${' '.repeat(2 * (width - hook.length))}  # ${HOOKS[hook] ?? ''}`;
  return [
    {
      title: 'Hooks that would check more',
      sentences: [
        'A server built on @mcp-exposure/adapter gets its hooks from @mcp-exposure/adapter/testing.',
        'Elsewhere a hook is a command (JSON on stdin and stdout), a URL (JSON by POST) or a function. In the config:',
      ],
      lines: ['hooks:', ...hooks.map(line)],
    },
  ];
}

export const adviceFor = (report: Advised, verbose?: boolean): Advice[] => [
  ...(verbose ? hookAdvice(report.checks) : []),
  ...untriedAdvice(report),
];
