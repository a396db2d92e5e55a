import { isUtf8 } from 'node:buffer';
import { chmod, mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, relative, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { SetupError } from '@mcp-exposure/probe';

/** For messages: relative within the working directory, and absolute outside it. */
export const shownPath = (file: string): string =>
  relative('.', file).startsWith('..') ? resolve(file) : relative('.', file);

/** A path as a user wrote it in a file. It may start with `~`. */
export const pathFrom = (directory: string, path: string): string =>
  resolve(directory, path.replace(/^~(?=[/\\]|$)/, homedir));

export function fileError(file: string, error: unknown): SetupError {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return new SetupError(`${shownPath(file)}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
}

export async function readText(file: string, mayBeEmpty = false): Promise<string> {
  try {
    const bytes = await readFile(file);
    // UTF-16 without a byte order mark passes for UTF-8, with a NUL after each letter.
    if (!isUtf8(bytes) || bytes.includes(0))
      throw new Error('is not UTF-8 text. Save it as UTF-8: in PowerShell, with Set-Content -Encoding utf8');
    const text = new TextDecoder().decode(bytes);
    if (!mayBeEmpty && text.trim() === '') throw new Error('is empty');
    return text;
  } catch (error) {
    throw fileError(file, error);
  }
}

/** Writes beside the file and renames, so that a full disk or a Ctrl-C leaves the old content. */
export async function replaceFile(file: string, text: string, mode?: number): Promise<void> {
  const target = await realpath(file).catch(() => file);
  const draft = `${target}.${process.pid}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(draft, text, { mode });
    const old = await stat(target).catch(() => undefined);
    if (old && mode === undefined) await chmod(draft, old.mode);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw fileError(file, error);
  }
}
