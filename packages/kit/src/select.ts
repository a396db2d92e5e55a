import { type Check, matcher, SetupError, type Surface } from '@mcp-exposure/probe';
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

type Patterns = string | readonly string[];

/** Picks by id, suite name or glob. A pattern that picks nothing is a slip, and so an error. */
function matching(all: readonly Check[], given: Patterns): Check[] {
  const patterns = [given].flat().flatMap((list) => list.split(',').map((pattern) => pattern.trim()));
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
  return all.filter((check) => patterns.some((pattern) => picks(pattern, check)));
}

/** The checks that `only` picks and `skip` does not. Leaving none is an error, since an empty run would pass. */
export function selectChecks(
  all: readonly Check[],
  { only = [], skip = [] }: { only?: Patterns; skip?: Patterns },
): Check[] {
  const skipped = matching(all, skip);
  const left = ([only].flat().length > 0 ? matching(all, only) : all).filter((check) => !skipped.includes(check));
  if (left.length === 0) throw new SetupError('skip leaves no check to run.');
  return left;
}
