import { once } from 'node:events';
import { checks } from '@mcp-exposure/suites';
import { expect, test } from 'vitest';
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

test('describeExposure is green on a bare SDK server, and red if a prompt is only disabled or nothing is hidden', async () => {
  const { node, read, write } = example();
  const variant = (name, from, to, only) => {
    write(`${name}.js`, read('app.js').replace(from, to));
    const source = read('exposure.test.js').replace('./app.js', `./${name}.js`);
    write(`${name}.test.js`, source.replace(/}\);\n$/, `}, { only: '${only}' });`));
  };
  const disabled = "  if (role !== 'admin') prompt('salary_review', '').disable();\n$&";
  variant('disabled', '  return server;', disabled, 'hidden-equals-missing/p*');
  variant('open', "role === 'admin'", 'true', '*/pause');
  const flags = ['--no-cache', '--no-isolate', '--maxWorkers=1', '--reporter=json', '--outputFile=out.json'];
  await node('node_modules/vitest/vitest.mjs', 'run', ...flags);
  const [green, red, open] = ['exposure', 'disabled', 'open'].map((name) => {
    const file = JSON.parse(read('out.json')).testResults.find((one) => one.name.endsWith(`/${name}.test.js`));
    return { status: file.status, tests: Object.fromEntries(file.assertionResults.map((each) => [each.title, each])) };
  });

  expect([green.status, red.status, open.status]).toEqual(['passed', 'failed', 'failed']);
  expect(Object.keys(green.tests)).toEqual(checks.map(({ id }) => id));
  expect(green.tests['hidden-equals-missing/prompt'].status).toBe('passed');
  expect(green.tests['withheld-counts/pause'].status).toBe('skipped');
  expect(Object.keys(red.tests)).toEqual(['hidden-equals-missing/prompt']);
  expect(red.tests['hidden-equals-missing/prompt'].failureMessages[0]).toMatch(
    /disabled.*not found|not found.*disabled/s,
  );
  expect(open.tests['withheld-counts/pause'].failureMessages[0]).toContain('nothing was hidden');
});

test('the configs and the node:test example pass', async () => {
  const { run, node, env } = await served();
  const { code, stdout } = await run('check');
  expect(code).toBe(0);
  expect(stdout.trimEnd().split('\n').length).toBeLessThanOrEqual(25);
  expect(await node('node-test.js')).toMatchObject({ code: 0 });
  Object.assign(env, {
    TOKEN_URL: await endpoint(() => ({ access_token: 'admin-token' })),
    CLIENT_SECRET: 'ci-secret',
  });
  expect(await run('check', 'credentials.config.yaml', '--only', 'enforcement/call')).toMatchObject({ code: 0 });
});
