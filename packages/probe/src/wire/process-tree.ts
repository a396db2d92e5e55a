import { type ChildProcess, spawnSync } from 'node:child_process';
import { win32 } from 'node:path';

type Kill = (pid: number, signal: NodeJS.Signals) => void;

const killGroup: Kill = (pid, signal) => {
  try {
    process.kill(-pid, signal);
  } catch {
    // The group is empty.
  }
};

// By its full path: Windows would look in the working directory first.
const taskkill: Kill = (pid) => {
  const program = win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  spawnSync(program, ['/pid', String(pid), '/T', '/F'], { stdio: 'ignore', windowsHide: true });
};

const running = new Set<(signal: NodeJS.Signals) => void>();
process.on('exit', () => {
  for (const kill of running) kill('SIGKILL');
});

/** A function that ends a child and all that it started. Once the child has exited its pid may be another's, and it does nothing. */
export function treeKiller(child: ChildProcess, platform = process.platform): (signal: NodeJS.Signals) => void {
  const { pid } = child;
  if (pid === undefined) return () => {};
  const kill = (signal: NodeJS.Signals): void => {
    if (running.has(kill)) (platform === 'win32' ? taskkill : killGroup)(pid, signal);
  };
  running.add(kill);
  child.once('exit', () => {
    running.delete(kill);
    // A group keeps its id while it has members, so this is the last moment at which stragglers can be named safely.
    if (platform !== 'win32') killGroup(pid, 'SIGKILL');
  });
  return kill;
}
