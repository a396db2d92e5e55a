import { getSystemErrorMap } from 'node:util';
import { treeKiller } from '@mcp-exposure/probe';
import spawn from 'cross-spawn';

export interface Subprocess {
  cwd: string;
  input?: string;
  timeoutMs: number;
  maxBytes: number;
  /** Whether a failure may quote the end of stderr. */
  quoteErrors: boolean;
}

// In a group of its own, a Ctrl-C does not stop a hook half-way, and a timeout ends its children too.
const detached = process.platform !== 'win32';

function killGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}

/** Runs a command without a shell, and resolves to what it printed. */
export function runCommand([program = '', ...args]: readonly string[], options: Subprocess): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd: options.cwd, detached });
    const output: Buffer[] = [];
    let size = 0;
    let errors = '';

    // treeKiller also ends what a command leaves running, which for a hook may be the database that it restarted.
    const endTree = detached ? undefined : treeKiller(child);
    function kill(): void {
      if (endTree) endTree('SIGKILL');
      else if (child.pid) killGroup(child.pid);
    }
    function settle(failure?: string): void {
      clearTimeout(timer);
      process.off('exit', kill);
      if (failure) reject(new Error(`${program} ${failure}`));
      else resolve(new TextDecoder().decode(Buffer.concat(output)));
    }
    function stop(failure: string): void {
      kill();
      settle(failure);
    }
    const timer = setTimeout(stop, options.timeoutMs, `did not finish in ${options.timeoutMs} ms`);
    process.once('exit', kill);

    child.stdout?.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > options.maxBytes) stop(`printed more than ${options.maxBytes} bytes`);
      else output.push(chunk);
    });
    child.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
      errors = (errors + chunk).slice(-65_536);
    });
    // A command need not read its input.
    child.stdin?.on('error', () => {}).end(options.input);
    child.on('error', ({ errno = 0, message }: NodeJS.ErrnoException) =>
      settle(`could not be started: ${getSystemErrorMap().get(errno)?.[1] ?? message}`),
    );
    child.on('close', (code, signal) => {
      // Whole lines only: a credential that is cut in two could not be redacted.
      const said = options.quoteErrors ? errors.trim().split('\n').slice(-5).join('\n') : '';
      settle(code === 0 ? undefined : `ended with ${signal ?? `exit code ${code}`}${said && `: ${said}`}`);
    });
  });
}
