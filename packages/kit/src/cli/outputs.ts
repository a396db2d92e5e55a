import { constants } from 'node:fs';
import { access, appendFile, mkdir, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, extname, resolve } from 'node:path';
import { SetupError } from '@mcp-exposure/probe';
import { fileError, shownPath } from '../files.js';
import type { Report } from '../report.js';
import { type Format, render } from '../reporters/index.js';
import { print, useColor } from './terminal.js';

/** One `--format` or one `--output`. */
export interface OutputFlag {
  format?: Format;
  file?: string;
}

/** Without a file it goes to stdout. */
export interface Output {
  format: Format;
  file?: string;
  append?: boolean;
}

const byExtension: Partial<Record<string, Format>> = {
  '.json': 'json',
  '.xml': 'junit',
  '.sarif': 'sarif',
  '.html': 'html',
  '.md': 'github',
};

/** Equal numbers of formats and files pair up in order. Otherwise a file takes the format just before it. */
export function pairOutputs(flags: readonly OutputFlag[]): Output[] {
  const formats = flags.flatMap(({ format }) => format ?? []);
  const files = flags.flatMap(({ file }) => file ?? []);
  const paired: Output[] =
    formats.length === files.length
      ? formats.map((format, index) => ({ format, file: files[index] }))
      : flags.flatMap(({ format, file = '' }, index): Output[] => {
          if (format) return [{ format, file: flags[index + 1]?.file }];
          return flags[index - 1]?.format
            ? []
            : [{ format: byExtension[extname(file).toLowerCase()] ?? 'pretty', file }];
        });
  const summary = process.env.GITHUB_STEP_SUMMARY;
  const outputs = paired.map(({ format, file }): Output => {
    if (format === 'github' && file === undefined && summary) return { format, file: summary, append: true };
    return { format, file: file === '-' ? undefined : file };
  });
  const printed = outputs.filter(({ file }) => file === undefined).map(({ format }) => format);
  if (printed.length > 1) throw new SetupError(`${printed.join(' and ')} cannot share stdout. Give each an --output.`);
  return printed.length > 0 ? outputs : [...outputs, { format: 'pretty' }];
}

/** Finds a file that cannot be written before the run, not after it. `inputs` must not be overwritten. */
export async function prepareOutputs(
  outputs: readonly Output[],
  inputs: readonly (string | undefined)[],
): Promise<void> {
  const real = (file: string): Promise<string> => realpath(file).catch(() => resolve(file));
  const taken = await Promise.all(inputs.filter((file) => file !== undefined).map(real));
  for (const { file } of outputs) {
    if (file === undefined) continue;
    if (taken.includes(await real(file)))
      throw new SetupError(`--output ${shownPath(file)} would overwrite the config, lock, baseline or another report.`);
    taken.push(await real(file));
    try {
      await mkdir(dirname(file), { recursive: true });
      const existing = await stat(file).catch(() => undefined);
      if (existing?.isDirectory() || file === '') throw new Error('--output needs a file, and this is a folder');
      await access(existing ? file : dirname(file), constants.W_OK);
    } catch (error) {
      throw fileError(file, error);
    }
  }
}

/** Files first, so that a closed pipe loses none of them. */
export async function writeOutputs(outputs: readonly Output[], report: Report, verbose?: boolean): Promise<void> {
  for (const { format, file, append } of outputs) {
    if (file === undefined) continue;
    await (append ? appendFile : writeFile)(file, render(format, report, { verbose })).catch((error) => {
      throw fileError(file, error);
    });
  }
  for (const { format, file } of outputs)
    if (file === undefined) await print(render(format, report, { verbose, color: useColor() }));
}
