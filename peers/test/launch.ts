import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { inCheckout } from '../../fixtures/src/peers/launch.js';
import { listen } from '../../fixtures/src/sdk/listen.js';

export async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), 'mcp-exposure-peer-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function freePort() {
  const { url, close } = await listen(() => {});
  await close();
  return new URL(url).port;
}

/** Runs a program until the test ends, with a home of its own. Resolves on the first line of stdout that matches. */
export async function launch([program, ...args], ready, env = {}) {
  const home = await scratch();
  const child = spawn(program, args, {
    env: { PATH: process.env.PATH, HOME: home, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL') && closed);
  const later = [];
  const lines = createInterface(child.stdout);
  const match = await new Promise((resolve, reject) => {
    closed.then(() => reject(new Error(`${program} ended before it was ready`)), reject);
    lines.on('line', function first(line) {
      if (!ready.test(line)) return;
      lines.off('line', first).on('line', (next) => later.push(next));
      resolve(ready.exec(line));
    });
  });
  return { match, later };
}

export const bearer = (name) => ({ headers: { Authorization: `Bearer ${name}-token` } });

/** One of our servers on someone else's framework. `writes` names each writing tool that has run. */
async function shop(command, env) {
  const { match, later } = await launch(command, /^http:\S+/, env);
  return { url: match[0], principals: { admin: bearer('admin'), viewer: bearer('viewer') }, writes: later };
}

export const nest = () => shop([process.execPath, inCheckout('peers/nest/server.js')]);

export const fastmcp = (...mode) =>
  shop(['python', inCheckout('peers/fastmcp/server.py'), ...mode], {
    FASTMCP_CHECK_FOR_UPDATES: 'off',
    OTEL_SDK_DISABLED: 'true',
  });
