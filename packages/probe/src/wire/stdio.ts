import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import type { StdioEndpoint } from '../model/plan.js';
import { type Answer, abandoned, type Channel, failed, type Listener, tooLarge } from './channel.js';
import { openMailbox } from './mailbox.js';
import { treeKiller } from './process-tree.js';

const STDERR_KEPT = 2000;
const EXIT_GRACE_MS = 300;
const TERM_GRACE_MS = 2000;

/** A child process that speaks one JSON-RPC message a line. */
export function stdioChannel(endpoint: StdioEndpoint, limit: number, listener: Listener): Channel {
  const [program = '', ...args] = endpoint.command;
  // In a group of its own, so that what a launcher such as npx starts ends with it.
  const detached = process.platform !== 'win32';
  const child = spawn(program, args, { cwd: endpoint.cwd, env: { ...process.env, ...endpoint.env }, detached });
  const kill = treeKiller(child);
  const mailbox = openMailbox(listener);
  const gone = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
  let ended = false;
  let stderr = '';
  let line = '';

  const end = (answer: Answer): void => {
    if (!ended && answer.fault !== 'abandoned') listener.trouble(answer.failure ?? '');
    ended = true;
    mailbox.shut(answer);
  };

  function take(text: string): void {
    if (!text.trim() || mailbox.deliver(text)) return;
    // A banner without a line end runs into the next message.
    const start = text.indexOf('{"');
    listener.junk((start > 0 && mailbox.deliver(text.slice(start)) ? text.slice(0, start) : text).trim());
  }

  child.stdin?.on('error', () => {});
  child.on('error', (error: NodeJS.ErrnoException) => {
    const cause = error.code === 'ENOENT' ? 'the command or its working directory does not exist' : error.message;
    end(failed('unreachable', `cannot start ${program}: ${cause}`));
  });
  child.on('close', (code, signal) => {
    // Whole lines only: half a credential would escape redaction.
    const said = (stderr.length < STDERR_KEPT ? stderr : stderr.replace(/^.*/, '')).trim();
    end(failed('dropped', `the server exited with ${signal ?? `code ${code}`}${said && `, after printing: ${said}`}`));
  });
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-STDERR_KEPT);
  });
  child.stdout?.setEncoding('utf8').on('data', (text: string) => {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) {
        take(line);
        line = '';
      }
      line += piece;
      if (line.length <= limit) continue;
      end(tooLarge(limit));
      child.stdout?.destroy();
      return;
    }
  });

  return {
    transport: 'stdio',
    send(frame) {
      const answer = mailbox.expect(frame);
      if (!ended) child.stdin?.write(`${frame.text}\n`);
      return answer;
    },
    async close() {
      end(abandoned());
      child.stdin?.end();
      await Promise.race([gone, sleep(EXIT_GRACE_MS, undefined, { ref: false })]);
      kill('SIGTERM');
      await Promise.race([gone, sleep(TERM_GRACE_MS, undefined, { ref: false })]);
      kill('SIGKILL');
      await gone;
      child.stdout?.destroy();
      child.stderr?.destroy();
    },
  };
}
