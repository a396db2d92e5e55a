/** Something wrong at one key of the config. */
export interface Problem {
  path: readonly PropertyKey[];
  cause: string;
}

/** Turns a key into the start of a message, such as `gateway.yaml:12`. */
export type Locate = (path: readonly PropertyKey[]) => string;

/** A config that the gateway refuses. Each line of the message has a place and a cause, and never a credential. */
export class ConfigError extends Error {
  override name = 'ConfigError';
}

/** YAML reads `{ token:abc }` as one key, so a key is shown only up to its separator. */
export const shownKey = (key: PropertyKey): string => String(key).replace(/([:=\s]).+/s, '$1…');

export function refuse(problems: readonly Problem[], locate: Locate): never {
  const lines = problems.map(({ path, cause }) =>
    [locate(path), path.map(shownKey).join('.'), cause].filter(Boolean).join(': '),
  );
  throw new ConfigError(lines.join('\n'));
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
