import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { type FaultyOptions, startFaulty } from '../../../fixtures/src/faulty/index.js';
import { listen } from '../../../fixtures/src/sdk/listen.js';
import { main } from '../src/cli/main.js';
import { load, sourceOf } from '../src/config/load.js';
import { resolvePlan } from '../src/config/plan.js';
import { Secrets } from '../src/credentials/secrets.js';

export const root = fileURLToPath(new URL('../../..', import.meta.url));
export const bin = join(root, 'packages/kit/dist/bin.js');

/** A user's folder outside the checkout, with the packages installed. It goes when the test ends. */
export function project(files: Record<string, unknown> = {}, env: Record<string, string> = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'mcp-exposure-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  symlinkSync(join(root, 'node_modules'), join(directory, 'node_modules'));
  const path = (name: string) => join(directory, name);
  const write = (name: string, content: unknown) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === 'string' || content instanceof Buffer ? content : JSON.stringify(content),
    );
  };
  for (const [name, content] of Object.entries({ 'package.json': { type: 'module' }, ...files })) write(name, content);

  function node(...args: string[]) {
    const child = spawn(process.execPath, args, { cwd: directory, env: { PATH: process.env.PATH, ...env } });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const)
      child[stream].setEncoding('utf8').on('data', (text) => {
        output[stream] += text;
      });
    return Object.assign(
      once(child, 'close').then(([code]) => ({ code, ...output })),
      { child },
    );
  }

  /** The command in this process, which saves half a second over `kit`. One at a time: it changes folder. */
  function run(...args: string[]) {
    const output = { stdout: '', stderr: '' };
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const spies = (['stdout', 'stderr'] as const).map((stream) =>
      vi.spyOn(process[stream], 'write').mockImplementation((text, done) => {
        output[stream] += text;
        done?.();
        return true;
      }),
    );
    const before = { cwd: process.cwd(), env: process.env };
    process.chdir(directory);
    process.env = { PATH: before.env.PATH, XDG_STATE_HOME: before.env.XDG_STATE_HOME, ...env };
    const ended = main(args, stop.signal).finally(() => {
      process.chdir(before.cwd);
      process.env = before.env;
      for (const spy of spies) spy.mockRestore();
    });
    return Object.assign(
      ended.then((code) => ({ code, ...output })),
      { output, stop },
    );
  }
  return {
    run,
    path,
    write,
    node,
    env,
    read: (name: string) => readFileSync(path(name), 'utf8'),
    copy: (from: string) => cpSync(join(root, from), directory, { recursive: true }),
    kit: (...args: string[]) => node(bin, ...args),
  };
}

export async function shop(options?: FaultyOptions) {
  const running = await startFaulty(options);
  onTestFinished(running.close);
  return running;
}

/** For tests of the command rather than of the protocol: one era halves the requests. */
export const inEra = (version: string) => ({ override: () => ({ versions: () => [version] }) });

/** A loopback server that answers each request from its headers and body. */
export async function endpoint(
  answer: (request: { headers: Record<string, unknown>; body: string; url: string }) => unknown,
) {
  const { url, close } = await listen(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const given = await answer({ headers: request.headers, body, url: request.url ?? '' });
    const reply = given instanceof Response ? given : Response.json(given ?? null);
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  onTestFinished(close);
  return url;
}

export const twoCallers = (url: string) => ({
  url,
  principals: {
    admin: { headers: { Authorization: 'Bearer admin-token' } },
    viewer: { headers: { Authorization: 'Bearer viewer-token' } },
  },
});

/** Resolves a config or a path as a run would, without contacting a server. */
export async function planOf(config: unknown) {
  const secrets = new Secrets();
  const { plan, callers } = await resolvePlan(await load(await sourceOf(config as string), secrets), secrets);
  return { plan, secrets, shown: callers.map((caller) => caller.shown) };
}
