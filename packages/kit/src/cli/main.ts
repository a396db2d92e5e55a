import { constants } from 'node:os';
import { SetupError } from '@mcp-exposure/probe';
import { CommanderError } from 'commander';
import { redactError } from '../credentials/redact.js';
import { Secrets } from '../credentials/secrets.js';
import { Interrupted, onInterrupt } from '../interrupt.js';
import { exitCodes } from './invocation.js';
import { createProgram } from './program.js';
import { print, progressLine, tell } from './terminal.js';

const exitCodeOf = ({ signal }: Interrupted): number => 128 + (constants.signals[signal] ?? 0);

/** Runs the command line, and resolves to the exit code. */
export async function main(args: readonly string[], signal: AbortSignal): Promise<number> {
  const secrets = new Secrets();
  const progress = progressLine();
  let code: number = exitCodes.pass;
  try {
    const invocation = { secrets, signal, onProgress: progress.update, clearProgress: progress.clear };
    await createProgram(async (command) => {
      code = await command(invocation);
    }).parseAsync(args, { from: 'user' });
    return code;
  } catch (thrown) {
    const error: unknown = signal.aborted ? signal.reason : thrown;
    if (error instanceof Interrupted) return exitCodeOf(error);
    if (error instanceof CommanderError) {
      await print('').catch(() => {});
      return error.exitCode === 0 ? exitCodes.pass : exitCodes.setup;
    }
    const shown = redactError(error, secrets);
    await tell(`error: ${shown instanceof SetupError ? shown.message : shown.stack}`);
    return exitCodes.setup;
  }
}

/** Every way out goes through this signal, so that the runner can put things back first. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let interrupted: number | undefined;
  onInterrupt((reason) => {
    if (interrupted === undefined) {
      interrupted = performance.now();
      void tell('Stopping: undoing hooks and closing sessions. Interrupt again to quit at once.');
      controller.abort(reason);
      // npx passes on the Ctrl-C that the terminal has already delivered, so a quick repeat is the same one.
    } else if (performance.now() - interrupted > 1000) process.exit(exitCodeOf(reason));
  });
  for (const stream of [process.stdout, process.stderr])
    stream.on('error', (error) => controller.abort(error.code === 'EPIPE' ? new Interrupted('SIGPIPE') : error));
  process.on('uncaughtException', (error) => controller.abort(error));
  return controller.signal;
}
