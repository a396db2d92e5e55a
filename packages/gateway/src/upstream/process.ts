import type { ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import spawn from 'cross-spawn';
import type { Route } from './route.js';

const GRACE_MS = 500;
const WINDOWS = process.platform === 'win32';

/** An upstream's process, with whatever it starts in turn. */
export interface Process {
  stdin: Writable;
  stdout: Readable;
  /** Resolves, to the reason in words, once it has exited or failed to start. */
  exited: Promise<string>;
  /** Closes its input, then signals it, then kills it. */
  end(): Promise<void>;
}

const running = new Set<ChildProcess>();
const killAll = (): void => {
  for (const child of running) signalTree(child, 'SIGKILL');
};

function signalTree({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    if (WINDOWS) spawn.sync('taskkill', ['/pid', String(pid), '/t', '/f']);
    else process.kill(-pid, signal);
  } catch {
    // Nothing of it is left.
  }
}

export function startProcess({ command = [], cwd, env }: Route): Process {
  const [file = '', ...args] = command;
  // In a process group of its own, since npx and uvx run the server as a grandchild.
  const child = spawn(file, args, { cwd, env, stdio: ['pipe', 'pipe', 'inherit'], detached: !WINDOWS });
  const [stdin, stdout] = [child.stdin as Writable, child.stdout as Readable];
  stdin.on('error', () => undefined);
  if (running.size === 0) process.on('exit', killAll);
  running.add(child);

  const exited = new Promise<string>((resolve) => {
    child.on('error', ({ message }) => resolve(`"${file}" did not start: ${message}.`));
    child.on('exit', (code, signal) => {
      if (!WINDOWS) signalTree(child, 'SIGKILL');
      resolve(`"${file}" exited with ${signal ?? `code ${code}`}.`);
    });
  }).finally(() => running.delete(child) && running.size === 0 && process.off('exit', killAll));

  return {
    stdin,
    stdout,
    exited,
    async end() {
      stdin.end();
      const timers = (['SIGTERM', 'SIGKILL'] as const).map((signal, step) =>
        setTimeout(() => running.has(child) && signalTree(child, signal), GRACE_MS * (1 + 3 * step)),
      );
      await exited;
      for (const timer of timers) clearTimeout(timer);
    },
  };
}
