import { createInterface } from 'node:readline';
import type { Writers } from '@mcp-exposure/probe';
import { count, INVALID_CALLS, validation } from '../reporters/wording.js';
import { tell } from './terminal.js';

/** Some CI systems give a job a terminal, with nobody at it. */
export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY && !process.env.CI);

/** One line, or none at Ctrl-D. The terminal does the editing, so Ctrl-C is the signal that it always is. */
export async function answerTo(question: string, signal: AbortSignal): Promise<string> {
  process.stderr.write(question);
  for await (const line of createInterface({ input: process.stdin, terminal: false, signal })) {
    process.stdin.pause();
    return line.trim();
  }
  signal.throwIfAborted();
  await tell('');
  return '';
}

/** Whether to try the tools that write with `calls: invalid`. Anything but a yes is a no. */
export async function askAboutWriters(writers: Writers, signal: AbortSignal): Promise<boolean> {
  const [they, them] = writers.tools === 1 ? ['It', 'it'] : ['They', 'them'];
  await tell(
    [
      `${count(writers.tools, 'hidden tool')} may change data. ${they} can be tried with --calls invalid.`,
      INVALID_CALLS,
      validation(writers),
    ].join('\n'),
  );
  return /^y(es)?$/i.test(await answerTo(`Try ${them} that way? [y/N] `, signal));
}
