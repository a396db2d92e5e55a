import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isObject, SetupError } from '@mcp-exposure/probe';
import type { z } from 'zod';
import type { Loaded } from '../config/load.js';
import { messageOf, parseWith, within } from '../config/problems.js';
import { readText, replaceFile, shownPath } from '../files.js';
import { printableJson } from '../reporters/printable.js';

type Kind = 'lock' | 'baseline';

/** The file that the config names, or else the one named after the config. */
export function storedPath(kind: Kind, { config, directory, stem }: Loaded): string | undefined {
  const named = config[kind];
  return named ? resolve(directory, named) : stem && `${stem}.${kind}.json`;
}

/** The file in force. One that the config names must be there, so a typo cannot switch it off. */
export function activePath(kind: Kind, loaded: Loaded): string | undefined {
  const path = storedPath(kind, loaded);
  return path && (loaded.config[kind] || existsSync(path)) ? path : undefined;
}

/** Plain JSON with no unknown keys: anything else would be lost when the file is written again. */
export async function readStored<T>(file: string, schema: z.ZodType<T>, newest: number): Promise<T> {
  const text = await readText(file);
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `:${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new SetupError(
      `${shownPath(file)}${line}: is not valid JSON; look for a comment, a stray comma or a merge conflict`,
    );
  }
  if (isObject(data) && typeof data.version === 'number' && data.version > newest)
    throw new SetupError(
      `${shownPath(file)}: version: is ${data.version}, and this release reads up to version ${newest}. Upgrade mcp-exposure.`,
    );
  return within(shownPath(file), () => parseWith(schema, data));
}

export const writeStored = (file: string, data: object): Promise<void> => replaceFile(file, `${printableJson(data)}\n`);

/** By code unit, so that the order is the same in every locale. */
export const byText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
