// But for white space, released/ holds what the first release wrote: init, matrix --lock and check --write-baseline.
import { expect, test } from 'vitest';
import { endpoint, project } from './project.js';
import { smallServer } from './small-server.js';

async function released() {
  const { state, answer } = smallServer();
  state.gated = false;
  const PORT = new URL(await endpoint(answer)).port;
  const folder = project({}, { PORT, ADMIN: 'admin-token', VIEWER: 'viewer-token' });
  folder.copy('packages/kit/test/released');
  const check = async (...flags) => JSON.parse((await folder.run('check', '--format', 'json', ...flags)).stdout);
  return { ...folder, state, check };
}

test('a config, a lock and a baseline of version 1 give the verdict that they gave, and are not rewritten', async () => {
  const { check, read } = await released();
  const stored = () => ['config.yaml', 'lock.json', 'baseline.json'].map((end) => read(`mcp-exposure.${end}`));
  const before = stored();
  const ids = JSON.parse(before[2]).findings.map((finding) => finding.check);
  const report = await check('--only', [...ids, 'listing/expectations'].join());
  expect(report).toMatchObject({ status: 'pass', seed: 7 });
  expect(report.checks.find(({ id }) => id === 'enforcement/call').findings).toMatchObject([
    { status: 'warn', principal: 'viewer', items: ['export'], known: 'due with the new gate' },
  ]);
  expect(stored()).toEqual(before);
});

test('a lock of version 1 guards names alone, until it is written again', async () => {
  const { check, state, run, read, env } = await released();
  env.ADMIN = '';
  expect((await run('check')).stderr).toContain('version 1 stands in for nobody');
  env.ADMIN = 'admin-token';
  const verdict = async () => (await check('--only', 'listing/expectations')).checks[0];
  state.viewer[0].inputSchema.properties.scope.enum.push('team');
  expect(await verdict()).toMatchObject({ status: 'pass' });
  const { viewer } = state;
  state.viewer = state.admin;
  expect(await verdict()).toMatchObject({ findings: [{ cause: 'lists-unlocked', items: ['export'] }] });

  state.viewer = viewer;
  await run('matrix', '--lock');
  expect(JSON.parse(read('mcp-exposure.lock.json')).version).toBe(2);
  state.viewer[0].inputSchema.properties.scope.enum.push('all');
  expect(await verdict()).toMatchObject({ status: 'fail' });
});
