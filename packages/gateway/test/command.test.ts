import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { run } from '../src/cli/program.js';
import { BIN, CHILD, connect, ERAS } from './harness.js';
import { startUpstream } from './upstream.js';

const EXAMPLE = fileURLToPath(new URL('../../../examples/gateway/gateway.yaml', import.meta.url));

async function command(...argv) {
  const printed = { stdout: '', stderr: '' };
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((part) => {
    printed.stderr += part;
    return true;
  });
  const code = await run(argv, (part) => (printed.stdout += part)).finally(() => spy.mockRestore());
  return { code, ...printed };
}

async function withUpstream() {
  const upstream = await startUpstream();
  const env = {
    UPSTREAM_URL: upstream.url,
    UPSTREAM_TOKEN: 'upstream-key',
    ADA: 'adas-token',
    BOT: 'bots-token',
    PORT: '0',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test('it serves the example, is paused and switched from another process, and stops on a signal', async () => {
  await withUpstream();
  const gateway = spawn(process.execPath, [BIN, EXAMPLE]);
  onTestFinished(() => void gateway.kill());
  const [, url] = /^Listening on (http:\/\/127\.0\.0\.1:\d+\/mcp)$/m.exec(await once(gateway.stderr, 'data'));
  const bot = await connect(url, 'bots-token');

  expect(await command('pause', EXAMPLE)).toMatchObject({ code: 0, stdout: 'Paused. Switched off: nothing.\n' });
  expect((await bot.call('search')).result.content[0].text).toContain('paused');
  await command('resume', EXAMPLE);
  expect(await command('disable', EXAMPLE, 'Search')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"search"?'),
  });
  expect((await command('disable', EXAMPLE, 'search')).stdout).toBe('Not paused. Switched off: "search".\n');
  expect(await bot.tools()).toEqual(['weather', 'execute_sql']);
  await command('enable', EXAMPLE, 'search');
  expect((await bot.call('search')).result.isError).toBeUndefined();

  gateway.kill('SIGTERM');
  expect(await once(gateway, 'exit')).toEqual([0, null]);
});

test('expectations names what each caller must and must not see, and no token', async () => {
  await withUpstream();
  vi.stubEnv('PORT', '3001');
  const { code, stdout } = await command('expectations', EXAMPLE);
  const { url, principals } = parse(stdout);
  expect([code, url, principals.ada.hidden]).toEqual([0, 'http://127.0.0.1:3001/mcp', undefined]);
  expect(principals.bot).toEqual({
    headers: { Authorization: 'Bearer ${BOT}' },
    visible: { tools: ['search', 'weather', 'execute_sql'], resources: ['doc://public/faq', 'doc://public/{page}'] },
    hidden: { tools: ['delete_user'], prompts: ['greet', 'salary'], resources: ['doc://private/plans'] },
  });
});

test('with stdio on both sides it answers all that was piped in, and ends with its input', async () => {
  const gateway = spawn(process.execPath, [BIN, '--deny', 'delete_*', '--', ...CHILD]);
  const messages = [
    { id: 1, method: 'initialize', params: { protocolVersion: ERAS[0], capabilities: {} } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'delete_all' } },
    { id: 3, method: 'tools/call', params: { name: 'facts' } },
  ];
  gateway.stdin.end(messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
  const [output, [code]] = await Promise.all([text(gateway.stdout), once(gateway, 'exit')]);
  const [, hidden, facts] = output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, hidden.error.message]).toEqual([0, 'Tool not found: delete_all']);
  expect(() => process.kill(JSON.parse(facts.result.content[0].text).pid, 0)).toThrow('ESRCH');
});

test.for([
  [[], 'Name a config file, or the upstream'],
  [['missing.yaml'], 'missing.yaml: ENOENT'],
  [['--upstream', 'localhost:8000'], 'upstream.url: must be a URL'],
  [['a.yaml', '--deny', 'x'], 'The rest goes in a.yaml'],
  [['--lisen', '3000'], 'Did you mean --listen?'],
])('%j exits with 2', async ([argv, cause]) => {
  expect(await command(...argv)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test('the example of a handler serves', async () => {
  await withUpstream();
  const { gateway, server } = await import('../../../examples/gateway/handler.js');
  if (!server.listening) await once(server, 'listening');
  expect(await (await connect(`http://127.0.0.1:${server.address().port}/mcp`, 'any')).tools()).not.toContain(
    'delete_user',
  );
  await gateway.close();
  server.close();
});
