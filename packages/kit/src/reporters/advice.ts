import type { CheckResult, Hooks, Surface } from '@mcp-exposure/probe';
import { printable } from './printable.js';
import { count, unique } from './wording.js';

/** Something the reader can do to have more decided: a sentence, lines for the config, and what else would do. */
export interface Advice {
  title: string;
  lead: string;
  lines: string[];
  otherwise: string;
}

const SURFACES: Surface[] = ['tools', 'abilities', 'prompts', 'resources'];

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
} satisfies Record<keyof Hooks | 'refusal', string>;

const RISKS = {
  invalid: 'It sends arguments that break the schema, which a server that does not validate may still act on.',
  all: 'A tool whose gate is broken will then really run, so use a server whose data you can lose.',
};

export const missingHooks = (checks: readonly CheckResult[]): string[] =>
  unique(checks.flatMap((check) => check.missingHooks ?? []));

/** The `calls` level that would try everything that safety held back, if it held anything back. */
export function neededCalls(checks: readonly CheckResult[]): 'invalid' | 'all' | undefined {
  const levels = checks.filter((check) => check.untried).map((check) => check.needsCalls ?? 'all');
  return levels.includes('all') ? 'all' : levels[0];
}

function untriedLines(names: [Surface, string[]][], config: string | undefined): string[] {
  const quote = (text: string): string => printable(JSON.stringify(text));
  const entries = [
    ...names.map(([surface, list]) => [surface, `[${list.map(quote).join(', ')}]`]),
    ['reason', quote('not safe to call on this server')],
  ];
  if (!config || /\.ya?ml$/i.test(config)) return ['untried:', ...entries.map(([key, value]) => `  ${key}: ${value}`)];
  const key = (name = ''): string => (/\.json$/i.test(config) ? quote(name) : name);
  return [`${key('untried')}: { ${entries.map(([name, value]) => `${key(name)}: ${value}`).join(', ')} },`];
}

function untriedAdvice(checks: readonly CheckResult[], config: string | undefined): Advice[] {
  const level = neededCalls(checks);
  const names = SURFACES.map((surface): [Surface, string[]] => [
    surface,
    unique(checks.flatMap((check) => check.untried?.[surface] ?? [])).sort(),
  ]).filter(([, list]) => list.length > 0);
  if (!level || names.length === 0) return [];
  const total = count(names.flatMap(([, list]) => list).length, 'item');
  const place = config
    ? `${config}, with any names that "untried" already has`
    : 'a config (mcp-exposure init writes one)';
  return [
    {
      title: 'Not called, for safety',
      lead: `${total} may change data. To accept that as a warning, put this in ${place}:`,
      lines: untriedLines(names, config),
      otherwise: `Or try them with --calls ${level}. ${RISKS[level]}`,
    },
  ];
}

function hookAdvice(checks: readonly CheckResult[]): Advice[] {
  const hooks = missingHooks(checks);
  if (hooks.length === 0) return [];
  const width = Math.max(...hooks.map((hook) => hook.length));
  const line = (hook: string): string =>
    `  ${hook}: [./hook, ${hook}]${' '.repeat(2 * (width - hook.length))}  # ${HOOKS[hook] ?? ''}`;
  return [
    {
      title: 'Hooks that would check more',
      lead: 'A hook is a command (JSON on stdin and stdout), a URL (JSON by POST) or a function. In the config:',
      lines: ['hooks:', ...hooks.map(line)],
      otherwise: 'A server built on @mcp-exposure/adapter gets its hooks from @mcp-exposure/adapter/testing.',
    },
  ];
}

export const adviceFor = (checks: readonly CheckResult[], config: string | undefined): Advice[] => [
  ...hookAdvice(checks),
  ...untriedAdvice(checks, config),
];
