import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { Interrupted } from '../src/interrupt.js';
import { endpoint, inEra, project, root, shop, twoCallers } from './project.js';

const withSessions = inEra('2025-11-25');

test.skipIf(process.platform === 'win32').each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s undoes a hook and closes every session', async (signal, code) => {
  const { url, server, config } = await shop({ oddities: [withSessions] });
  let openAtSignal = 0;
  const pause = await endpoint(({ body }) => {
    config.hooks.pause(JSON.parse(body));
    if (server.paused) {
      openAtSignal = server.sessions.size;
      running.child.kill(signal);
    }
  });
  const { kit } = project({ 'c.json': { ...twoCallers(url), hooks: { pause }, rate: 200 } });
  const running = kit('check', 'c.json', '--only', 'withheld-counts/pause');
  expect(await running).toMatchObject({ code, stdout: '' });
  expect(openAtSignal).toBeGreaterThan(0);
  expect([server.paused, server.sessions.size]).toEqual([false, 0]);
});

test('Ctrl-C says so if a hook could not be undone', async () => {
  const { url } = await shop({ oddities: [withSessions] });
  const pause = await endpoint(({ body }) =>
    JSON.parse(body).paused ? running.stop.abort(new Interrupted('SIGINT')) : new Response('', { status: 500 }),
  );
  const running = project({ 'c.json': { ...twoCallers(url), hooks: { pause }, rate: 200 } }).run(
    'check',
    'c.json',
    '--only',
    '*/pause',
  );
  expect(await running).toMatchObject({ code: 130, stderr: expect.stringContaining('The pause hook failed') });
});

const stubborn = `import { writeFileSync } from 'node:fs';
writeFileSync('pids/' + process.pid, '');
setInterval(() => {}, 1000);`;

const server = [
  process.execPath,
  '--import',
  './stubborn.js',
  `${root}fixtures/dist/faulty/serve.js`,
  '--transport',
  'stdio',
];

test.skipIf(process.platform === 'win32').each([
  ['a server', { command: server, principals: { a: { env: { FAULTY_TOKEN: 'admin-token' } } }, rate: 1 }],
  [
    'a token command',
    { url: 'http://127.0.0.1:3000/mcp', principals: { a: { token: { command: [process.execPath, 'stubborn.js'] } } } },
  ],
])('Ctrl-C ends %s that would not end by itself', async (_name, config) => {
  const { kit, path } = project({ 'c.json': config, 'stubborn.js': stubborn, 'pids/none': '' });
  const pids = () => readdirSync(path('pids')).map(Number).filter(Boolean);
  const running = kit('check', 'c.json');
  await vi.waitUntil(() => pids().length > 0, 60_000);
  running.child.kill('SIGINT');
  expect((await running).code).toBe(130);
  for (const pid of pids()) await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 10_000);
});
