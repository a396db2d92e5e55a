import { spawn, spawnSync } from 'node:child_process';
import { check } from 'mcp-exposure';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { planOf, project } from '../../packages/kit/test/project.js';

const languages = [
  { language: 'python', file: 'server.py', command: ['python3', 'server.py'], open: 'list(RESULTS)' },
  {
    language: 'php',
    file: 'server.php',
    command: ['php', '-S', '127.0.0.1:0', 'server.php'],
    open: 'array_keys(RESULTS)',
  },
];

afterEach(() => vi.unstubAllEnvs());

describe.each(languages)('hooks in $language', ({ language, file, command: [program, ...args], open }) => {
  const missing = spawnSync(program, ['--version']).status !== 0;

  async function served(change = (source) => source) {
    const { copy, path, read, write } = project();
    copy(`examples/hooks/${language}`);
    write(file, change(read(file)));
    const env = { ADMIN_TOKEN: 'admin-token', VIEWER_TOKEN: 'viewer-token', HOOK_KEY: 'hook-key', PORT: '0' };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const server = spawn(program, args, { cwd: path('') });
    onTestFinished(() => void server.kill());
    const port = await new Promise<string>((resolve, reject) => {
      server.on('exit', () => reject(new Error(`${file} ended`)));
      for (const stream of [server.stdout, server.stderr])
        stream.on('data', (text) => {
          for (const [, found] of `${text}`.matchAll(/http:\/\/127\.0\.0\.1:(\d+)/g)) resolve(found);
        });
    });
    vi.stubEnv('PORT', port);
    return path('mcp-exposure.config.yaml');
  }

  test.skipIf(missing)(`change the server, count its runs and put everything back (needs ${program})`, async () => {
    const config = await served();
    const { checks, matrix } = await check(config, { only: ['listing/live', 'enforcement/fail-closed'] });
    expect(checks).toMatchObject([{ status: 'pass' }, { status: 'pass' }]);
    expect(checks.flatMap(({ missingHooks }) => missingHooks ?? [])).toEqual([]);
    expect((await check(config, { only: 'listing/expectations' })).matrix).toEqual(matrix);
    expect(await (await planOf(config)).plan.hooks.effects()).toMatchObject({ billing_export: expect.any(Number) });
  });

  test.skipIf(missing)(`show a server that opens when its lookup fails (needs ${program})`, async () => {
    const config = await served((source) => source.replace('return []', `return ${open}`));
    const { checks } = await check(config, { only: 'enforcement/fail-closed' });
    expect(checks[0].findings).toContainEqual(expect.objectContaining({ status: 'fail', items: ['billing_export'] }));
  });
});
