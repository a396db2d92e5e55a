import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { diskStore } from '@mcp-exposure/adapter';
import { expect, onTestFinished, test, vi } from 'vitest';
import { assignSlots } from '../../src/state/roster.js';
import { ability, codeOf, serve } from '../core/harness.js';
import { stop } from '../replicas/processes.js';

function temporary() {
  const folder = mkdtempSync(join(tmpdir(), 'disk-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
const open = (directory) =>
  serve((registry) => registry.ability(ability('shop/list')), { store: diskStore({ directory }) });

test('by default, settings outlive a killed process, apart for each application, server and guard, and follow a move', async () => {
  const home = temporary();
  for (const name of ['one', 'two']) {
    mkdirSync(join(home, name));
    writeFileSync(join(home, name, 'package.json'), '{ "name": "server", "type": "module" }');
    writeFileSync(join(home, name, 'main.js'), `import '${new URL('application.js', import.meta.url)}';`);
  }
  async function run(name, controls = [], { cwd = home, script = 'main.js', ...env } = {}) {
    const options = { cwd, env: { HOME: home, USERPROFILE: home, ...env }, stdio: ['pipe', 'pipe', 'inherit'] };
    const child = spawn(process.execPath, [join(home, name, script), JSON.stringify(controls)], options);
    const [line] = await once(child.stdout, 'data');
    await stop(child);
    return JSON.parse(line);
  }

  const untouched = await run('one', [
    ['shop', 'setPaused', true],
    ['shop', 'setTier', 'write'],
    ['shop', 'setEnabled', 'shop/list', false],
    ['first', 'setPaused', true],
  ]);
  const edited = { cwd: tmpdir(), POLICY: '{ "tools": { "deny": ["tag:debug"] } }' };
  const [restarted, other] = await Promise.all([run('one', [], edited), run('two')]);
  expect(restarted).toEqual({ ...untouched, shop: ['write', true, false], first: ['admin', true, true] });
  expect(other).toEqual(untouched);
  expect(readdirSync(join(home, '.local/state/mcp-exposure'))).toEqual([expect.stringMatching(/^one-/)]);

  // The folder moves behind a link, and the script is renamed.
  renameSync(join(home, 'one'), join(home, 'v1'));
  renameSync(join(home, 'v1/main.js'), join(home, 'v1/index.js'));
  symlinkSync(join(home, 'v1'), join(home, 'current'), 'junction');
  expect(await run('v1', [], { script: 'index.js' })).toEqual(restarted);
  // The link moves on, while the old release is kept.
  rmSync(join(home, 'current'));
  symlinkSync(join(home, 'two'), join(home, 'current'), 'junction');
  expect(await run('two')).toEqual(restarted);
});

test.each([
  ['swapped', 'ab', 'ba', [2, 1]],
  ['alike', 'aa', 'aa', [1, 2]],
  ['edited', 'ab', 'xb', [1, 2]],
  ['swapped and one edited', 'ab', 'bx', [2, 1]],
  ['joined by another', 'ab', 'xab', [3, 1, 2]],
  ['left by one', 'ab', 'b', [2]],
])('guards without an id keep their settings when they are %s', (_, before, after, slots) => {
  const made = (letters) => [...letters].map((options, order) => ({ order, options }));
  const guards = made(after);
  assignSlots(guards, assignSlots(made(before), []));
  expect(guards.map(({ slot }) => slot)).toEqual(slots);
});

test("nothing is written until a control is used, and then only for the process's user", async () => {
  const directory = join(temporary(), 'state');
  const { server, alice } = open(directory);
  await (await alice.open()).call('shop-list');
  expect(existsSync(directory)).toBe(false);
  await server.setPaused(true);
  expect(statSync(directory).mode & 0o077).toBe(0);
  const [file, ...others] = readdirSync(directory).map((name) =>
    JSON.parse(readFileSync(join(directory, name), 'utf8')),
  );
  expect([file, others]).toMatchObject([{ version: 1, id: 'test', fields: { paused: 'true' } }, []]);
});

test('a second store on the directory is obeyed from the next request, and its change is announced', async () => {
  const directory = join(temporary(), 'state');
  const [{ as, alice }, { server }] = [open(directory), open(directory)];
  const stream = await as('alice', { modern: true }).listen();
  await server.setEnabled('shop-list', false);
  expect(codeOf(await alice.call('shop-list'))).toBe('tool_disabled');
  expect((await stream.next()).method).toBe('notifications/tools/list_changed');
});

test('racing stores lose no write, and the lock of a dead one is taken over', async () => {
  const directory = temporary();
  const stores = [1, 2, 3].map(() => diskStore({ directory }));
  await Promise.all(Array.from({ length: 12 }, (_, n) => stores[n % 3].write('settings', '../a', { [n]: 'on' })));
  const lock = join(directory, `${readdirSync(directory)[0]}.lock`);
  writeFileSync(lock, '');
  utimesSync(lock, 0, 0);
  await stores[0].write('settings', '../a', { last: 'on' });
  expect(Object.keys(await stores[1].read('settings', '../a'))).toHaveLength(13);
});

test.each([
  ['is cut short', (text) => text.slice(0, 30)],
  ['is of a later version', (text) => text.replace('"version": 1', '"version": 2')],
  ['has a value that is not text', (text) => text.replace('"true"', 'true')],
])('a file that %s closes the server, is named in the log and is not overwritten', async (_, damage) => {
  const directory = temporary();
  await open(directory).server.setPaused(true);
  const file = join(directory, readdirSync(directory)[0]);
  const damaged = damage(readFileSync(file, 'utf8'));
  writeFileSync(file, damaged);
  const { server, alice, log } = open(directory);
  expect((await alice.send('tools/list')).status).toBe(503);
  expect(log[0].error.message).toContain(file);
  await expect(server.setPaused(false)).rejects.toThrow();
  expect(readFileSync(file, 'utf8')).toBe(damaged);
});

test('without a home directory, the server runs and a control rejects', async () => {
  const file = join(temporary(), 'file');
  writeFileSync(file, '');
  vi.stubEnv('XDG_STATE_HOME', file);
  onTestFinished(() => vi.unstubAllEnvs());
  const { server, alice } = serve((registry) => registry.ability(ability('shop/list')), { store: undefined });
  expect(codeOf(await alice.call('shop-list'))).toBeUndefined();
  await expect(server.setPaused(true)).rejects.toMatchObject({ code: 'store_unavailable' });
});
