import { SetupError } from '@mcp-exposure/probe';
import { closest } from 'fastest-levenshtein';
import type { z } from 'zod';

type Issue = z.core.$ZodIssue;

/** Something wrong at one key of a file. */
export interface Problem {
  path: readonly PropertyKey[];
  cause: string;
  /** A variable or a login is not there. Nothing is wrong with the file itself. */
  missing?: boolean;
}

/** Thrown where the key is known and the file is not; `within` adds the file. */
export class KeyError extends SetupError {
  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(describe).join('\n'));
  }
}

/** A principal's credentials are not on this machine, so a lock file may stand in for it. */
export class MissingCredentials extends SetupError {}

export const keyError = (path: readonly PropertyKey[], cause: string): KeyError => new KeyError([{ path, cause }]);

export async function within<T>(file: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof KeyError)) throw error;
    const Thrown = error.problems.every(({ missing }) => missing) ? MissingCredentials : SetupError;
    throw new Thrown(error.problems.map((problem) => `${file}: ${describe(problem)}`).join('\n'));
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const suggest = (word: string, known: readonly string[]): string =>
  known.length > 0 ? `; did you mean "${closest(word, known)}"?` : '';

export function parseWith<T>(schema: z.ZodType<T>, value: unknown, at: readonly PropertyKey[] = []): T {
  const result = schema.safeParse(value, {
    error: (issue) => {
      if (issue.code !== 'invalid_type') return undefined;
      if (issue.input == null) return 'needs a value';
      return issue.expected === 'array' ? 'expected a list, as in [one, two]' : undefined;
    },
  });
  if (result.success) return result.data;
  throw new KeyError(result.error.issues.flatMap((issue) => problemsOf({ ...issue, path: [...at, ...issue.path] })));
}

function problemsOf(issue: Issue): Problem[] {
  const below = (inner: Issue): Problem[] => problemsOf({ ...inner, path: [...issue.path, ...inner.path] });
  if (issue.code === 'invalid_key') return issue.issues.flatMap(below);
  if (issue.code === 'invalid_union') {
    // Of the forms a key may take, report on the one that the user came closest to.
    const [nearest] = issue.errors.filter((form) => !form.some(isOtherForm)).sort((a, b) => a.length - b.length);
    if (nearest) return nearest.flatMap(below);
  }
  return [{ path: issue.path, cause: issue.message.replace(/^Invalid (input|option): /, '') }];
}

const isOtherForm = (issue: Issue): boolean =>
  issue.path.length === 0 && (issue.code === 'invalid_type' || issue.code === 'custom');

/** YAML reads `{ Authorization:Bearer abc }` as one key, so a key is shown only up to its separator. */
export const shownKey = (key: PropertyKey): string => String(key).replace(/([:=\s]).+/s, '$1…');

const describe = ({ path, cause }: Problem): string =>
  path.length > 0 ? `${path.map(shownKey).join('.')}: ${cause}` : cause;
