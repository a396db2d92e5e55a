import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** The folders of the published packages. */
export const PUBLISHED = ['packages/probe', 'suites', 'packages/kit', 'packages/adapter', 'packages/gateway'];

export interface Manifest {
  name: string;
  files: string[];
  exports: Record<string, string | { types: string; default: string }>;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
}

/** A file's text, by its path from the root. */
export const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');

export const manifestOf = (folder: string): Manifest => JSON.parse(read(`${folder}/package.json`));

/** The paths from the root of the files under `folder` with this ending. */
export const filesUnder = (folder: string, ending: string): string[] =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`)
    .sort();

/** What users import, and the path from the root of its declarations. */
export function entryPoints(folder: string): { specifier: string; types: string }[] {
  const { name, exports } = manifestOf(folder);
  return Object.entries(exports).flatMap(([path, target]) =>
    typeof target === 'string' ? [] : { specifier: name + path.slice(1), types: folder + target.types.slice(1) },
  );
}
