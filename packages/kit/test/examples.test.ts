import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { checks } from '@mcp-exposure/suites';
import { describe, expect, test } from 'vitest';
import { endpoint, project } from './project.js';

function example() {
  const folder = project({}, { ADMIN_TOKEN: 'admin-token', VIEWER_TOKEN: 'viewer-token', PORT: '0', NO_COLOR: '1' });
  folder.copy('examples/kit');
  return folder;
}

async function served() {
  const folder = example();
  const [line] = await once(folder.node('serve.js').child.stdout, 'data');
  Object.assign(folder.env, { MCP_URL: line.trim(), PORT: new URL(line).port });
  return folder;
}

describe('describeExposure on a bare SDK server', () => {
  async function vitest({ node, read }) {
    const { code } = await node(
      'node_modules/vitest/vitest.mjs',
      'run',
      '--no-cache',
      '--reporter=json',
      '--outputFile=out.json',
    );
    const tests = JSON.parse(read('out.json')).testResults.flatMap(({ assertionResults }) => assertionResults);
    return { code, tests: Object.fromEntries(tests.map((each) => [each.title, each])) };
  }

  test('is red while a prompt is only disabled, and green once it is not registered', async () => {
    const folder = example();
    const correct = folder.read('app.js');
    folder.write(
      'app.js',
      correct.replace('  return server;', "  if (role !== 'admin') prompt('salary_review', '').disable();\n$&"),
    );
    folder.write(
      'exposure.test.js',
      folder.read('exposure.test.js').replace(/}\);\n$/, "}, { only: 'hidden-equals-missing' });"),
    );
    const red = await vitest(folder);
    expect(red.code).toBe(1);
    expect(Object.keys(red.tests)).toEqual(
      checks.map(({ id }) => id).filter((id) => id.startsWith('hidden-equals-missing/')),
    );
    expect(red.tests['hidden-equals-missing/prompt'].failureMessages[0]).toMatch(
      /disabled.*not found|not found.*disabled/s,
    );

    const green = await vitest(example());
    expect(Object.keys(green.tests)).toEqual(checks.map(({ id }) => id));
    expect(green.tests['hidden-equals-missing/prompt'].status).toBe('passed');
    expect(green.tests['withheld-counts/pause'].status).toBe('skipped');
    expect(green.code).toBe(0);
  });

  test('is never green when nothing is hidden, even if every check is skipped', async () => {
    const folder = example();
    folder.write('app.js', folder.read('app.js').replace("role === 'admin'", 'true'));
    folder.write('exposure.test.js', folder.read('exposure.test.js').replace(/}\);\n$/, "}, { only: '*/pause' });"));
    const { code, tests } = await vitest(folder);
    expect(tests['withheld-counts/pause'].failureMessages[0]).toContain('nothing was hidden');
    expect(code).toBe(1);
  });
});

test('the configs and the node:test example pass', async () => {
  const { kit, node, env } = await served();
  expect(await kit('check')).toMatchObject({ code: 0 });
  expect(await node('node-test.js')).toMatchObject({ code: 0 });
  Object.assign(env, {
    TOKEN_URL: await endpoint(() => ({ access_token: 'admin-token' })),
    CLIENT_SECRET: 'ci-secret',
  });
  expect(await kit('check', 'credentials.config.yaml', '--only', 'enforcement/call')).toMatchObject({ code: 0 });
});

test.skipIf(spawnSync('python3', ['--version']).status !== 0)(
  'a Python hook changes the policy and puts it back (needs python3)',
  async () => {
    const { kit, path } = await served();
    const { stdout } = await kit('check', 'hooks.config.yaml', '--only', 'listing/live', '--format', 'json');
    expect(JSON.parse(stdout).checks).toMatchObject([{ id: 'listing/live', status: 'pass' }]);
    expect(readdirSync(path('withheld'))).toEqual([]);
  },
);
