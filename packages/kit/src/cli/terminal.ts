import { Console } from 'node:console';
import { Writable } from 'node:stream';
import type { Progress } from '@mcp-exposure/probe';
import { Interrupted } from '../interrupt.js';
import { printable, printableLines, withoutCommands } from '../reporters/printable.js';

/** Resolves once the text has left the process, so that exiting cannot cut it short on a pipe. */
export const print = (text: string): Promise<void> =>
  new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => {
      if (!error) resolve();
      else reject((error as NodeJS.ErrnoException).code === 'EPIPE' ? new Interrupted('SIGPIPE') : error);
    });
  });

const clearLine = (): string => (process.stderr.isTTY && process.env.TERM !== 'dumb' ? '\r\x1b[K' : '');

/** Lines for a person, on stderr. */
export const tell = (text: string): Promise<void> =>
  new Promise((resolve) => {
    process.stderr.write(`${clearLine()}${printableLines(text)}\n`, () => resolve());
  });

/** For what a config module or an in-process server logs, which must not land in the middle of a JSON report. */
export const consoleOnStderr = (): Console =>
  new Console(
    new Writable({
      write(chunk, _encoding, done) {
        process.stderr.write(withoutCommands(String(chunk)));
        done();
      },
    }),
  );

export const useColor = (): boolean =>
  process.stdout.isTTY ? process.stdout.hasColors() : /^([1-3]|true)$/.test(process.env.FORCE_COLOR ?? '');

function progressText({ step, done, total, waitMs }: Progress): string {
  const text = step === 'survey' ? 'Listing what each principal sees' : `[${done}/${total}] ${step}`;
  return printable(waitMs ? `Waiting ${Math.ceil(waitMs / 1000)} s for the server. ${text}` : text);
}

/** One line that rewrites itself on a terminal. A log gets a line every few seconds, and one for each long wait. */
export function progressLine(): { update(progress: Progress): void; clear(): void } {
  let logged = -Infinity;
  let waitEnds = 0;
  return {
    update(progress): void {
      const line = progressText(progress);
      const { waitMs = 0 } = progress;
      const now = performance.now();
      // Requests that overlap are all told to wait, and that is one wait.
      const newWait = waitMs >= 1000 && now + waitMs >= waitEnds + 500;
      if (newWait) waitEnds = now + waitMs;
      if (clearLine()) process.stderr.write(`${clearLine()}${line.slice(0, (process.stderr.columns || 80) - 1)}`);
      else if (newWait || now - logged > 2000) {
        logged = now;
        process.stderr.write(`${line}\n`);
      }
    },
    clear: (): void => void process.stderr.write(clearLine()),
  };
}

/** Pads every column but the last. */
export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_cell, column) =>
    cells.reduce((widest, row) => Math.max(widest, Math.min(60, row[column]?.length ?? 0)), 0),
  );
  return cells
    .map(
      (row) =>
        `${row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd()}\n`,
    )
    .join('');
}
