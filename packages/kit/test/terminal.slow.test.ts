import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { progressLine } from '../src/cli/terminal.js';
import { bin, inEra, project, shop, twoCallers } from './project.js';

const hasScript = /util-linux/.test(spawnSync('script', ['--version']).stdout);

describe.skipIf(!hasScript)('in a terminal (needs script, from util-linux)', () => {
  /** Runs the command under a pty, and types `answer` at each question. */
  async function typing(answer, folder, args) {
    const command = `'${process.execPath}' '${bin}' ${args}`;
    const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: folder, env: { PATH: process.env.PATH } });
    onTestFinished(() => void child.kill());
    let screen = '';
    child.stdout.setEncoding('utf8').on('data', (text) => {
      screen += text;
      if (screen.endsWith('[y/N] ')) child.stdin.write(`${answer}\n`);
    });
    await once(child, 'close');
    return screen;
  }

  test('check asks once about tools that write, and a yes tries them without running any', async () => {
    const { url, effects } = await shop({ oddities: [inEra('2026-07-28')] });
    const { path, read } = project({ 'c.json': twoCallers(url) });
    const screen = await typing('y', path('.'), 'check c.json --only enforcement/call --output r.json');
    expect(screen).toMatch(/2 hidden tools may change data.*was seen to validate/s);
    expect(screen.match(/\[y\/N\]/g)).toHaveLength(1);
    const { flags, checks } = JSON.parse(read('r.json'));
    expect([flags, checks[0].untried]).toEqual([['--calls', 'invalid'], { tools: ['cache_flush'] }]);
    expect([effects.user_purge, effects.cache_flush]).toEqual([undefined, undefined]);
  });

  test('Enter is a no, which init writes down so that check does not ask again', async () => {
    const { url } = await shop({ oddities: [inEra('2026-07-28')] });
    const { path, read, write } = project();
    const callers = ['admin', 'viewer'].map((name) => `--as '${name}=Authorization: Bearer ${name}-token'`);
    expect(await typing('', path('.'), `init --url ${url} ${callers.join(' ')}`)).toContain('was seen to validate');
    const { calls } = parse(read('mcp-exposure.config.yaml'));
    expect(calls).toBe('read-only');
    write('c.json', { ...twoCallers(url), calls });
    const screen = await typing('y', path('.'), 'check c.json --only enforcement/call');
    expect(screen).toContain('Run again with --calls invalid');
    expect(screen).not.toContain('[y/N]');
  });
});

test('a log shows a wait once, however many requests were told of it', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  const { update } = progressLine();
  for (const waitMs of [undefined, 45_000, 45_000, 20]) update({ step: 'a/b', done: 1, total: 2, waitMs });
  expect(write.mock.calls.flat()).toEqual(['[1/2] a/b\n', 'Waiting 45 s for the server. [1/2] a/b\n']);
});
