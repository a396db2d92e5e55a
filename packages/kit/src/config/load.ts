import { basename, dirname, relative, resolve } from 'node:path';
import type { Secrets } from '../credentials/secrets.js';
import { shownPath } from '../files.js';
import { parseWith, within } from './problems.js';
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
  /** What relative paths start from. */
  directory: string;
}

export async function sourceOf(config: Config | string): Promise<Source> {
  if (typeof config !== 'string') return { value: config, label: 'config' };
  const file = relative('.', config);
  const stem = resolve(dirname(file), basename(file).replace(/(\.config)?\.\w+$/, ''));
  return { value: await readConfig(config), label: shownPath(config), file, stem };
}

export async function load({ value, ...source }: Source, secrets: Secrets): Promise<Loaded> {
  const config = await within(source.label, () => parseWith(configSchema, expandVariables(value, secrets)));
  return { ...source, config, directory: resolve(dirname(source.file ?? '.')) };
}
