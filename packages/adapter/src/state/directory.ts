import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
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

export interface Application {
  path: string;
  /** What stays the same when it moves: the package's name, or else the script's. */
  name: string;
  /** The running script, from `path`. */
  script: string;
}

const SCRIPT = resolve(process.argv[1] ?? '.');

/** The package that the running script belongs to or is installed in, or else the script. */
export function runningApplication(): Application {
  const script = throughCurrent(SCRIPT);
  const path = ancestry(script.split(`${sep}node_modules${sep}`)[0] as string).find((folder) =>
    existsSync(join(folder, 'package.json')),
  );
  if (!path) return { path: script, name: basename(script), script: '' };
  const { name = basename(script) } = createRequire(script)(join(path, 'package.json'));
  return { path, name, script: relative(path, script) };
}

/** Releases behind a link named `current` are one application, also to a process that was started inside the link. */
function throughCurrent(script: string): string {
  for (const link of ancestry(dirname(script)).map((folder) => join(folder, 'current'))) {
    const release = existsSync(link) && realpathSync(link);
    if (release && script.startsWith(release + sep)) return join(link, relative(release, script));
  }
  return script;
}

function ancestry(path: string): string[] {
  return path === dirname(path) ? [] : [path, ...ancestry(dirname(path))];
}
