import { existsSync, realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { checks } from '@mcp-exposure/suites';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { listen, listenFetch } from '../../../fixtures/src/sdk/listen.js';
import { helpDesk } from '../../../fixtures/src/tenancy/index.js';
import { writeLogin } from '../src/credentials/login/store.js';
import { shop as bothEras, endpoint, inEra, project, twoCallers } from './project.js';
import { smallServer } from './small-server.js';

const configName = 'mcp-exposure.config.json';
const calls = ['--only', 'enforcement/call'];
const asFlags = ['--as', 'admin=Authorization: Bearer ${ADMIN}', '--as', 'viewer=authorization: Bearer viewer-token'];
const shop = (options) => bothEras({ ...options, oddities: [inEra('2026-07-28')] });
const showsAll = { name: 'dead filter', override: () => ({ gate: () => undefined }) };

describe('check', () => {
  test('exits 1 from --url and --as, with JSON alone on stdout', async () => {
    const { url } = await shop({ faults: ['call-ungated'] });
    const { run } = project({}, { ADMIN: 'admin-token' });
    const { code, stdout, stderr } = await run(
      'check',
      '--url',
      url,
      ...asFlags,
      ...calls,
      '--seed',
      '5',
      '--format',
      'json',
    );
    expect(JSON.parse(stdout)).toMatchObject({
      version: 1,
      seed: 5,
      checks: [{ id: 'enforcement/call', status: 'fail' }],
    });
    expect(stderr).toContain('Listing what each principal sees');
    expect(code).toBe(1);
  });

  test('exits 3 while writes are untried, and 0 with --calls all', async () => {
    const { url, effects } = await shop();
    const { kit, run } = project({
      'c.json': twoCallers(url),
      'c.mjs': `console.log('::error::noise ##[error]'); setInterval(() => {}, 999); export default ${JSON.stringify(twoCallers(url))}`,
    });
    const cautious = await kit('check', 'c.mjs', ...calls, '--format', 'json');
    expect([cautious.code, JSON.parse(cautious.stdout).status, effects.cache_flush]).toEqual([
      3,
      'inconclusive',
      undefined,
    ]);
    expect(cautious.stderr).toContain('\\u003a:error::noise \\u0023#[error]');
    expect((await run('check', 'c.json', ...calls, '--calls', 'all')).code).toBe(0);
  });

  test('the command that repeats a check keeps the flags that overrode the config', async () => {
    const { url } = await shop({ faults: ['caller-in-one-variable'] });
    const other = await shop();
    const { run } = project({ 'c.json': { ...twoCallers(other.url), calls: 'all' } }, { ADMIN: 'admin-token' });
    const flags = ['--url', url, ...asFlags, '--calls', 'read-only', '--rate', '5000'];
    const { stdout } = await run('check', 'c.json', ...flags, '--only', 'stale-holder/overlap', '--seed', '5');
    expect(stdout).toContain(
      `npx mcp-exposure check c.json --url ${url} --as 'admin=authorization: Bearer \${ADMIN}' ` +
        "--as 'viewer=authorization: Bearer ${VIEWER_AUTHORIZATION}' --calls read-only --rate 5000 --only stale-holder/overlap --seed 5",
    );
  });

  test('puts no credential in any format, however the server echoes it', async () => {
    const echo = (text = '') => `${text} ${encodeURIComponent(text)} ${JSON.stringify({ token: text.slice(7) })}`;
    const echoing = {
      name: 'echo',
      override: () => ({
        refuse: (call) => ({ error: { code: -32001, message: `Denied to ${echo(call.headers.authorization)}` } }),
      }),
    };
    const { url } = await shop({ faults: [echoing] });
    const config = { ...twoCallers(`${url}?api_key=query-secret`), only: 'hidden-equals-missing/prompt' };
    const { run, read } = project({ [configName]: config, summary: 'earlier\n' }, { GITHUB_STEP_SUMMARY: 'summary' });
    const files = ['out/r.json', 'out/r.xml', 'out/r.sarif', 'out/r.html'];
    const { code, stdout, stderr } = await run(
      'check',
      ...files.flatMap((file) => ['--output', file]),
      '--format',
      'github',
    );
    expect(code).toBe(1);
    expect(read('summary')).toMatch(/^earlier\n.+/);
    expect(stdout).toContain('Denied to Bearer ${VIEWER_AUTHORIZATION}');
    for (const text of [stdout, ...files.map(read), read('summary')])
      expect(text).toContain('hidden-equals-missing/prompt');
    expect([stdout, stderr, ...files.map(read), read('summary')].join()).not.toMatch(
      /(admin|viewer)-token|query-secret/,
    );
  });

  test('exits 2 when the run cannot start, and quotes no credential', async () => {
    const closed = await listen(() => {});
    await closed.close();
    const rejecting = await endpoint(({ headers }) => new Response(`bad ${headers.authorization}`, { status: 401 }));
    const page = await endpoint(() => new Response('<html></html>', { headers: { 'content-type': 'text/html' } }));
    const dying = [
      process.execPath,
      '-e',
      'console.error("bad key " + process.env.API_KEY + "\\n::error::x ##[error]y")',
    ];
    const { run, read } = project({
      'c.json': twoCallers(closed.url),
      'gone.json': { command: ['no-such-server'], principals: { a: {} } },
      'dies.json': { command: dying, principals: { a: { env: { API_KEY: 'viewer-token' } } } },
    });
    const before = read('c.json');
    const cases = [
      [[], /no mcp-exposure.config.yaml/],
      [['c.json'], /refused/i],
      [['c.json', '--url', rejecting], /401/],
      [['c.json', '--url', page], /web page|html/i],
      [['gone.json'], /no-such-server/],
      [['dies.json'], /bad key \$\{A_API_KEY\}/],
      [['c.json', '--only', 'nothing*'], /No check matches/],
      [['c.json', '--seed', '1.5'], /whole number/],
      [['c.json', '--rate', '0'], /above 0/],
      [['c.json', '--skip', '*'], /leaves no check/],
      [['c.json', '--output', 'c.json'], /would overwrite/],
      [['--ass=a=Authorization: Bearer viewer-token'], /unknown option '--ass…'/],
    ];
    for (const [args, cause] of cases) {
      const result = await run('check', ...args);
      expect(result, args.join(' ')).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(cause) });
      expect(result.stderr).not.toMatch(/(admin|viewer)-token|\n +at |::error|##\[/);
    }
    expect(read('c.json')).toBe(before);
  });

  test('--dry-run lists the calls and makes none', async () => {
    const { url, effects } = await shop();
    const { code, stdout } = await project({ [configName]: twoCallers(url) }).run('check', '--dry-run');
    expect(stdout).toMatch(/Would be called with valid.*billing_export.*Would not be called.*user_purge/s);
    expect([code, effects]).toEqual([0, {}]);
  });

  test('a baseline accepts what is known, and fails once it is fixed', async () => {
    const [leaky, fixed] = [await shop({ faults: ['call-ungated'] }), await shop()];
    const { run, read } = project({
      [configName]: { ...twoCallers(leaky.url), calls: 'all', only: 'enforcement/call' },
    });
    expect((await run('check', '--write-baseline', 'due in May')).code).toBe(0);
    expect(JSON.parse(read('mcp-exposure.baseline.json')).findings).toContainEqual({
      check: 'enforcement/call',
      principal: 'viewer',
      item: 'billing_export',
      reason: 'due in May',
    });
    expect(await run('check')).toMatchObject({ code: 0, stdout: expect.stringContaining('due in May') });
    expect(await run('check', '--url', fixed.url)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('no longer occurs'),
    });
  });
});

describe('matrix', () => {
  test('--lock catches the filter that dies', async () => {
    const [correct, dead] = [await shop(), await shop({ faults: [showsAll] })];
    const { run, read } = project({ 'ci/staging.json': { ...twoCallers(correct.url), only: 'listing/expectations' } });
    expect((await run('matrix', '--lock', 'ci/staging.json')).stdout).toMatch(/^yes +- +- +tools +billing_export$/m);
    expect(Object.keys(JSON.parse(read('ci/staging.lock.json')).principals.viewer.prompts)).toEqual(['welcome_note']);
    expect((await run('check', 'ci/staging.json')).code).toBe(0);
    expect(await run('check', 'ci/staging.json', '--url', dead.url)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('lock'),
    });
  });

  test('is whole on a slow pipe, and ends quietly on a closed one', async () => {
    const { state, answer } = smallServer();
    state.admin = Array.from({ length: 901 }, (_, at) => ({ ...state.viewer[0], name: `${'long_'.repeat(20)}${at}` }));
    const { kit } = project({ [configName]: twoCallers(await endpoint(answer)) });
    const slow = kit('matrix', '--format', 'json');
    slow.child.stdout.once(
      'data',
      () => sleep(200).then(() => slow.child.stdout.resume()) && slow.child.stdout.pause(),
    );
    expect(JSON.parse((await slow).stdout).matrix.length).toBeGreaterThan(900);
    state.admin = state.viewer;
    const closed = kit('matrix');
    closed.child.stdout.destroy();
    expect(await closed).toMatchObject({ code: 141, stderr: expect.not.stringContaining('EPIPE') });
  });
});

describe('init', () => {
  test('writes a config without credentials that check accepts, and never overwrites one', async () => {
    const { url } = await shop({ faults: ['call-ungated'] });
    const { run, read, env } = project({}, { ADMIN: 'admin-token' });
    const { code, stdout } = await run('init', '--url', url, ...asFlags);
    const written = read('mcp-exposure.config.yaml');
    expect([code, stdout]).toEqual([0, expect.stringContaining('first set VIEWER_AUTHORIZATION')]);
    expect(written + stdout).not.toMatch(/(admin|viewer)-token/);
    expect(parse(written).principals.admin).toEqual({ headers: { Authorization: 'Bearer ${ADMIN}' } });
    env.VIEWER_AUTHORIZATION = 'viewer-token';
    expect((await run('check', ...calls)).code).toBe(1);
    expect(await run('init', '--url', url, '--as', 'a')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('exists already'),
    });
    expect(read('mcp-exposure.config.yaml')).toBe(written);
  });

  test('takes a stdio command, and writes nothing if it cannot connect', async () => {
    const server = `require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method, params } = JSON.parse(line);
      const hello = { protocolVersion: params?.protocolVersion, capabilities: {}, serverInfo: { name: 's', version: '1' } };
      const answer = method === 'initialize' ? { result: hello } : { error: { code: -32601, message: 'No' } };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
    });`;
    const { run, read, path } = project({ 'server.cjs': server }, { A: 'admin-token' });
    const command = [process.execPath, 'server.cjs'];
    const flags = [
      '--output',
      'ci/c.yml',
      '--as',
      'admin=FAULTY_TOKEN=${A}',
      '--as',
      'viewer=FAULTY_TOKEN=viewer-token',
      '--',
    ];
    expect([(await run('init', ...flags, 'no-such-server')).code, existsSync(path('ci/c.yml'))]).toEqual([2, false]);
    expect((await run('init', ...flags, ...command)).code).toBe(0);
    expect(parse(read('ci/c.yml'))).toMatchObject({
      command,
      cwd: '..',
      principals: {
        admin: { env: { FAULTY_TOKEN: '${A}' } },
        viewer: { env: { FAULTY_TOKEN: '${VIEWER_FAULTY_TOKEN}' } },
      },
    });
  });

  test('with no flags, takes the server and the callers from this folder’s logins', async () => {
    const { url } = await shop();
    const { run, read, path } = project();
    for (const name of ['admin', 'viewer']) {
      const [server, client] = [{ issuer: url }, { client_id: 'kit', secretInForm: false }];
      const folders = [realpathSync(path('.'))];
      await writeLogin({ version: 1, name, url, folders, resource: url, server, client, accessToken: `${name}-token` });
    }
    expect(await run('init')).toMatchObject({ code: 0, stdout: expect.stringContaining('MCP_EXPOSURE_TOKEN_VIEWER') });
    const principals = { admin: { login: true }, viewer: { login: true } };
    expect(parse(read('mcp-exposure.config.yaml'))).toEqual({ version: 1, url, principals });
  });

  test('suggests what each caller owns as lines to uncomment, and writes nothing to the server', async () => {
    const desk = helpDesk();
    const { url, close } = await listenFetch(desk.fetch);
    onTestFinished(close);
    const { principals } = desk.config('tenants');
    const callers = ['ada', 'gus'].flatMap((name) => [
      '--as',
      `${name}=Authorization: ${principals[name].headers.Authorization}`,
    ]);
    const { run, read } = project();
    expect((await run('init', '--url', url, ...callers)).stdout).toContain('suggest "tenant" and "owns"');
    const { gus } = parse(read('mcp-exposure.config.yaml').replace(/# (tenant|owns):/g, '$1:')).principals;
    expect(gus).toMatchObject({ owns: expect.arrayContaining(['Merger with Initech']) });
    expect(desk.effects).toEqual([]);
  });

  test('offers the servers of an editor’s file, as callers or as one server', async () => {
    const { url } = await shop();
    const entry = (token) => ({ type: 'http', url, headers: { Authorization: `Bearer ${token}` } });
    const servers = { full: entry('admin-token'), limited: entry('viewer-token') };
    const { run, read } = project({ '.vscode/mcp.json': { servers } }, { ADMIN: 'admin-token' });
    const offer = await run('init');
    expect(offer).toMatchObject({ code: 2, stderr: expect.stringMatching(/2 +limited +\.vscode.*--server NAME/s) });
    expect((await run('init', '--server', 'ful')).stderr).toContain('did you mean "full"');

    await run('init', '--server', 'full', '--server', 'limited', '--output', 'ci/both.yaml');
    await run('init', '--server', 'full', ...asFlags, '--rate', '900', '--output', 'one.yaml');
    expect(parse(read('one.yaml'))).toMatchObject({ server: { file: '.vscode/mcp.json', name: 'full' }, rate: 900 });
    expect(offer.stderr + read('one.yaml') + read('ci/both.yaml')).not.toMatch(/(admin|viewer)-token/);
    expect((await run('matrix', 'ci/both.yaml')).stdout).toMatch(/^full +limited.*^yes +- .*billing_export$/ms);
  });
});

test("explain prints a check's requirement, source and fix", async () => {
  const [{ id, requirement, source, fix }] = checks;
  const { code, stdout } = await project().run('explain', id);
  for (const text of [requirement, source.url, fix]) expect(stdout).toContain(text);
  expect(code).toBe(0);
});
