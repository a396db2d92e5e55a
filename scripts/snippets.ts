import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder, PUBLISHED, ROOT, read } from './workspace.js';

const MARKER = /^<!-- example: (\S+?)(?:#(\S+))? -->\n(?:(\n*(`{3,}).*\n)[\s\S]*?^\4$)?/gm;
const REGION = /^\s*(?:\/\/|#) #(end)?region\b ?(\S*)/;

/** The pages that may quote an example. */
export const pages = (): string[] =>
  [
    'README.md',
    'CONTRIBUTING.md',
    ...PUBLISHED.map((folder) => `${folder}/README.md`),
    ...filesUnder('docs', '.md'),
  ].filter((page) => existsSync(join(ROOT, page)));

function regionOf(lines: string[], name: string, file: string): string[] {
  const start = lines.findIndex((line) => REGION.exec(line)?.[2] === name);
  let depth = 0;
  const length = lines.slice(start).findIndex((line) => {
    const marker = REGION.exec(line);
    if (marker) depth += marker[1] ? -1 : 1;
    return depth === 0;
  });
  if (start < 0 || length < 0) throw new Error(`${file} has no region "${name}" with an end`);
  return lines.slice(start + 1, start + length);
}

function excerpt(text: string, region: string | undefined, file: string): string {
  const all = text.split(/\r?\n/);
  const lines = (region ? regionOf(all, region, file) : all).filter((line) => !REGION.test(line));
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  return lines
    .map((line) => line.slice(indent))
    .join('\n')
    .replace(/^\n+|\n+$/g, '');
}

/** `markdown` with the block after each `<!-- example: FILE#REGION -->` made equal to that file. */
export const withSnippets = (markdown: string, load: (file: string) => string = read): string =>
  markdown.replace(MARKER, (whole: string, file: string, region?: string, opening?: string, fence?: string) => {
    if (!opening) throw new Error(`No fenced block follows the marker for ${file}`);
    return `${whole.slice(0, whole.indexOf('\n'))}\n${opening}${excerpt(load(file), region, file)}\n${fence}`;
  });
