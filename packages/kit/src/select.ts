import { type Check, matcher, SetupError, type Surface } from '@mcp-exposure/probe/internal';
import { checks as builtIn } from '@mcp-exposure/suites';
import type { Loaded } from './config/load.js';
import { suggest } from './config/problems.js';

export const surfaces: readonly Surface[] = ['tools', 'prompts', 'resources', 'abilities'];

/** The built-in checks, then the config's own. */
export function allChecks({ config, label }: Loaded): Check[] {
  const all = [...builtIn, ...(config.checks ?? [])];
  const repeated = all.find(({ id }, index) => all.findIndex((other) => other.id === id) < index);
  if (repeated) throw new SetupError(`${label}: checks: the id "${repeated.id}" is taken`);
  return all;
}

/** Picks by id, suite name or glob. A pattern that picks nothing is an error, since an empty run would pass. */
export function selectChecks(all: readonly Check[], only: string | readonly string[] = []): Check[] {
  const patterns = [only].flat().flatMap((list) => list.split(',').map((pattern) => pattern.trim()));
  const suiteOf = (id: string): string => id.replace(/\/.*/, '');
  const picks = (pattern: string, { id }: Check): boolean =>
    [id, suiteOf(id), `${suiteOf(id)}/`].some(matcher([pattern]));
  const idle = patterns.find((pattern) => !all.some((check) => picks(pattern, check)));
  if (idle !== undefined)
    throw new SetupError(
      `No check matches "${idle}"${suggest(
        idle,
        all.flatMap(({ id }) => [id, suiteOf(id)]),
      )}`,
    );
  return all.filter((check) => patterns.length === 0 || patterns.some((pattern) => picks(pattern, check)));
}
