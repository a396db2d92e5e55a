import { existsSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { SetupError } from '@mcp-exposure/probe';
import { readText, shownPath } from '../files.js';
import { parseJsonc } from './json.js';
import { messageOf } from './problems.js';
import { parseYaml } from './yaml.js';

const moduleExtensions = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs'];
const defaultNames = ['.yaml', '.yml', '.json', '.jsonc', ...moduleExtensions].map(
  (end) => `mcp-exposure.config${end}`,
);

export const defaultConfigs = (): string[] => defaultNames.filter((name) => existsSync(name));

export function findConfig(): string {
  const [found, ...others] = defaultConfigs();
  if (found === undefined)
    throw new SetupError(
      'There is no mcp-exposure.config.yaml (or .json, .ts, .js) here. Name a config file, pass --url and --as, or run "mcp-exposure init".',
    );
  if (others.length > 0) throw new SetupError(`Found ${[found, ...others].join(' and ')}. Name the one to use.`);
  return found;
}

export async function readConfig(file: string): Promise<unknown> {
  const text = await readText(file);
  return moduleExtensions.includes(extname(file).toLowerCase()) ? importConfig(file) : parseData(text, file);
}

async function importConfig(file: string): Promise<unknown> {
  const { createJiti } = await import('jiti');
  // The file may hold a credential, so no compiled copy is left in a cache.
  const jiti = createJiti(import.meta.url, { fsCache: false });
  try {
    return await jiti.import(resolve(file), { default: true });
  } catch (error) {
    throw new SetupError(`${shownPath(file)}: ${messageOf(error)}`);
  }
}

/** As YAML, a `//` comment in JSON would swallow the value after it. */
export const parseData = (text: string, file: string): unknown =>
  /\.ya?ml$/i.test(file) || !/^\s*[{/]/.test(text) ? parseYaml(text, file) : parseJsonc(text, file);
