import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const NO_REDIS = spawnSync('redis-server', ['--version']).status !== 0;
if (NO_REDIS) console.warn('redis-server is not installed, so the Redis tests are skipped.');

export async function stop(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

/** The first line of a child's output that matches. The rest is read and dropped. */
function lineOf(child, pattern) {
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => pattern.test(line) && resolve(line));
    child.once('exit', (code) => reject(new Error(`${child.spawnargs.join(' ')} exited with ${code}`)));
  });
}

/** Runs a script of this checkout that prints its URL. */
export async function startScript(path, env = {}) {
  const script = fileURLToPath(new URL(`../../../../${path}`, import.meta.url));
  const stdio = ['ignore', 'pipe', 'inherit'];
  const child = spawn(process.execPath, [script], { env: { ...process.env, PORT: '0', ...env }, stdio });
  return { url: await lineOf(child, /^http:/), stop: () => stop(child) };
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A Redis of our own on loopback, which keeps its data when it is killed and started again. */
export async function startRedis() {
  const [port, dir] = [await freePort(), await mkdtemp(join(tmpdir(), 'mcp-exposure-redis-'))];
  const settings = { port, dir, bind: '127.0.0.1', save: '', appendonly: 'yes', appendfsync: 'no' };
  const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  let child: ChildProcess;

  async function start() {
    child = spawn('redis-server', flags);
    await lineOf(child, /Ready to accept connections/);
  }
  await start();
  return {
    url: `redis://127.0.0.1:${port}`,
    start,
    kill: () => stop(child),
    /** Deletes what a killed Redis has on disk. */
    wipe: () => rm(join(dir, 'appendonlydir'), { recursive: true }),
    signal: (name) => child.kill(name),
    async close() {
      await stop(child);
      await rm(dir, { recursive: true });
    },
  };
}
