import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';

/** The file that stands in for a finding's source. */
export interface ConfigLines {
  /** From the repository's root, as a URI reference. */
  uri: string;
  /** The line that declares a principal, counted from 1. */
  lineOf(principal: string): number;
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

const uriOf = (path: string): string => path.split(/[\\/]/).map(encodeURIComponent).join('/');

/** The keys on a line of YAML, JSON or JavaScript, unless it is a comment. */
const keysOn = (line: string): string[] =>
  /^\s*(#|\/\/|\/?\*)/.test(line)
    ? []
    : [...line.matchAll(/(?:^|[{,])\s*(["']?)([^"'{},:]+?)\1\s*:/g)].map(([, , key = '']) => key.trim());

/** Without a config, the flags are in the workflow, which is then the file to blame. */
export function configLines(config: string | undefined): ConfigLines {
  if (config === undefined) {
    const workflow = /\.github\/workflows\/[^@]+/.exec(process.env.GITHUB_WORKFLOW_REF ?? '')?.[0];
    return { uri: uriOf(workflow ?? 'mcp-exposure'), lineOf: () => 1 };
  }
  const root = repositoryOf(dirname(resolve(config))) ?? process.env.GITHUB_WORKSPACE ?? '.';
  const lines = existsSync(config)
    ? readFileSync(config, 'utf8')
        .split(/\r\n?|\n/)
        .map(keysOn)
    : [];
  const start = lines.findIndex((keys) => keys.includes('principals'));
  return {
    uri: uriOf(relative(root, config)),
    lineOf: (principal) =>
      Math.max(
        0,
        start,
        lines.findIndex((keys, at) => at >= start && keys.includes(principal)),
      ) + 1,
  };
}
