import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { fingerprint } from './fingerprint.js';

/** Legible, safe on any file system, and different for names that differ only in case or punctuation. */
export function fileNameFor(name: string, identity = name): string {
  const words = name.match(/\w+/g) ?? [];
  return [words.join('-').slice(0, 60), fingerprint(identity).slice(0, 16)].filter(Boolean).join('-');
}

/** Where the application at this absolute path keeps its settings. */
export function stateDirectory(application: string): string {
  const root = process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state');
  return join(root, 'mcp-exposure', fileNameFor(basename(application), application));
}

/** Links are not followed, so that a `current` link to the latest release stays one application. */
export const SCRIPT = resolve(process.argv[1] ?? '.');

/** The package that the running script belongs to or is installed in, or else the script. */
export function runningApplication(): string {
  for (
    let [folder = ''] = SCRIPT.split(`${sep}node_modules${sep}`);
    folder !== dirname(folder);
    folder = dirname(folder)
  ) {
    if (existsSync(join(folder, 'package.json'))) return folder;
  }
  return SCRIPT;
}
