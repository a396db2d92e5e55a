import { chmod, mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, relative, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { SetupError } from '@mcp-exposure/probe';

/** For messages: relative within the working directory, and absolute outside it. */
export const shownPath = (file: string): string =>
  relative('.', file).startsWith('..') ? resolve(file) : relative('.', file);

export function fileError(file: string, error: unknown): SetupError {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return new SetupError(`${shownPath(file)}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
}

export async function readText(file: string): Promise<string> {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
    if (text.trim() === '') throw new Error('is empty');
    return text;
  } catch (error) {
    throw fileError(file, error);
  }
}

/** Writes beside the file and renames, so that a full disk or a Ctrl-C leaves the old content. */
export async function replaceFile(file: string, text: string): Promise<void> {
  const target = await realpath(file).catch(() => file);
  const draft = `${target}.${process.pid}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(draft, text);
    const old = await stat(target).catch(() => undefined);
    if (old) await chmod(draft, old.mode);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw fileError(file, error);
  }
}
