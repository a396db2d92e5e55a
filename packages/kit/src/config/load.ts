import { basename, dirname, relative, resolve } from 'node:path';
import type { Secrets } from '../credentials/secrets.js';
import { shownPath } from '../files.js';
import { KeyError, type Problem, parseWith, within } from './problems.js';
import { readConfig } from './read.js';
import { configSchema } from './schema.js';
import type { Config } from './types.js';
import { expandVariables } from './variables.js';

/** A config before it is validated, and where it came from. */
export interface Source {
  value: unknown;
  /** What errors call it. */
  label: string;
  file?: string;
  /** The lock and baseline files are found by adding to this path. A config object has none. */
  stem?: string;
  /** The keys that flags or options have set. */
  overridden?: string[];
}

/** A valid config with its variables filled in. */
export interface Loaded extends Omit<Source, 'value'> {
  config: Config;
  /** Variables that a principal's credentials need, and that are not set. Its key is missing from `config`. */
  unset: readonly Problem[];
  /** What relative paths start from. */
  directory: string;
}

export async function sourceOf(config: Config | string): Promise<Source> {
  if (typeof config !== 'string') return { value: config, label: 'config' };
  const file = relative('.', config);
  const stem = resolve(dirname(file), basename(file).replace(/(\.config)?\.\w+$/, ''));
  return { value: await readConfig(config), label: shownPath(config), file, stem };
}

const credentialKeys: readonly unknown[] = ['headers', 'token', 'oauth', 'login', 'tls', 'url', 'env', 'args'];

const isMissingCredential = ({ missing, path: [top, , key] }: Problem): boolean =>
  missing === true && top === 'principals' && credentialKeys.includes(key);

export function load({ value: written, ...source }: Source, secrets: Secrets): Promise<Loaded> {
  return within(source.label, () => {
    const { value, problems } = expandVariables(written, secrets);
    if (!problems.every(isMissingCredential)) throw new KeyError(problems);
    // Whether a principal may go without is known only with the lock file. The rest of it must be valid either way.
    for (const { path } of problems) delete (value as Config).principals[String(path[1])]?.[path[2] as 'headers'];
    const config = parseWith(configSchema, value);
    return { ...source, config, unset: problems, directory: resolve(dirname(source.file ?? '.')) };
  });
}
