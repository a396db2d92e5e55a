// The SDK fixtures that fail the kit in fixtures/test/peers, and the guide's examples.
import { fileURLToPath } from 'node:url';
import { memoryStore } from '@mcp-exposure/adapter';
import { createGuard, guard } from '@mcp-exposure/adapter/guard';
import { check } from 'mcp-exposure';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as fixtures from '../../../../fixtures/src/sdk/index.js';
import { startScript } from '../replicas/processes.js';
import { RESTRICTED } from './restricted.js';
import { buildServer, prompt, resource, template, tool, WITH_SESSIONS } from './servers.js';

const { buildSdk1, buildSdk2, callerOf, listen, listenFetch, sdk1Http, sdk1Sse, sdk2Http, tokens } = fixtures;
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const having = ({ checks }, ...statuses) =>
  checks.filter(({ status }) => statuses.includes(status)).map(({ id }) => id);

function authenticate({ headers }) {
  const id = callerOf(headers.get('authorization'));
  return id && { id, capabilities: [id] };
}
const policy = createGuard({ ...RESTRICTED, authenticate });
const bearer = (caller) => ({ headers: { Authorization: `Bearer ${tokens[caller]}` } });
const guarded = (build, hiding) => (caller) => guard(build(hiding, caller), policy);
const principals = (describeOne) => ({ admin: describeOne('admin'), viewer: describeOne('viewer') });

const overHttp = (serve) => async (hiding) => {
  const { url, close } = await serve(hiding);
  onTestFinished(close);
  return { url, principals: principals(bearer) };
};
const overStdio = (sdk) => async (hiding) => ({
  principals: principals((caller) => ({ command: [process.execPath, path('stdio-server.js'), sdk, hiding, caller] })),
});

const CORE = ['enforcement/call', 'hidden-equals-missing/prompt'];
const SUITES = ['hidden-equals-missing', 'enforcement', 'listing', 'refusal'];

// How a server hides is the SDK's business and how it is reached the transport's, so each is varied once for each SDK.
test.each([
  ['SDK 1 over HTTP', 'list-filter', overHttp((hiding) => listenFetch(sdk1Http(guarded(buildSdk1, hiding)))), SUITES],
  ['SDK 1 over HTTP+SSE', 'disable', overHttp((hiding) => listen(sdk1Sse(guarded(buildSdk1, hiding)), '/sse')), CORE],
  ['SDK 1 over stdio', 'disable', overStdio('sdk1'), CORE],
  ['SDK 2 over HTTP', 'disable', overHttp((hiding) => listenFetch(sdk2Http(guarded(buildSdk2, hiding)))), undefined],
  ['SDK 2 over stdio', 'list-filter', overStdio('sdk2'), CORE],
])('%s passes the kit once guarded, though it hides by %s', async (_, hiding, start, only) => {
  const report = await check(await start(hiding), { seed: 1, only });
  expect(having(report, 'fail', 'inconclusive', 'warn')).toEqual([]);
  expect(having(report, 'pass')).toEqual(expect.arrayContaining(CORE));
});

test.each(WITH_SESSIONS)('$name passes the checks that need hooks', async ({ sdk, serve }) => {
  const items = ['open', 'secret'].flatMap((name) => [
    ...[tool(`${name}_tool`), prompt(`${name}_prompt`)],
    ...[resource(`app://${name}/a`), template(`${name}://{q}`)],
  ]);
  const rules = createGuard({
    authenticate,
    items: { '*secret*': { capability: 'admin' } },
    siteInfo: true,
    store: memoryStore(),
  });
  const servers = [];
  const fetch = serve(() => servers[servers.push(guard(buildServer(sdk, items), rules)) - 1]);
  const touch = ({ uri }) =>
    Promise.all(servers.filter((mcp) => mcp.isConnected()).map(({ server }) => server.sendResourceUpdated({ uri })));

  const report = await check({
    fetch,
    seed: 1,
    only: ['listing', 'enforcement/updates', 'withheld-counts', 'stale-holder/session'],
    principals: principals(bearer),
    counts: { tool: 'get-site-info', path: 'tools', instructions: { capability: '(\\d+) tools? needs? a capability' } },
    hooks: {
      touch,
      policy: ({ tool: name, hidden }) => rules.setEnabled(name, !hidden),
      pause: ({ paused }) => rules.setPaused(paused),
    },
  });
  expect(having(report, 'fail', 'inconclusive')).toEqual([]);
  const hooked = ['listing/live', 'enforcement/updates', 'withheld-counts/pause', 'withheld-counts/instructions'];
  expect(having(report, 'pass')).toEqual(expect.arrayContaining([...hooked, 'stale-holder/session']));
});

describe("the guide's examples", () => {
  async function checkExample(script, only = undefined) {
    const { url, stop } = await startScript(`examples/guard/${script}`);
    onTestFinished(stop);
    vi.stubEnv('PORT', new URL(url).port);
    onTestFinished(vi.unstubAllEnvs);
    return check(path('../../../../examples/guard/mcp-exposure.config.yaml'), { seed: 1, only });
  }

  test('leaky.js fails', async () => {
    expect(having(await checkExample('leaky.js', 'enforcement/call'), 'fail')).toContain('enforcement/call');
  });

  test.each([['guarded.js'], ['controlled.js', 'enforcement/call'], ['audited.js', 'enforcement/call']])(
    '%s passes',
    async (...example) => {
      const report = await checkExample(...example);
      expect(having(report, 'fail', 'inconclusive')).toEqual([]);
      expect(having(report, 'pass')).toContain('enforcement/call');
    },
  );

  test('stdio.js passes', async () => {
    const command = [process.execPath, path('../../../../examples/guard/stdio.js')];
    const report = await check({
      seed: 1,
      only: 'enforcement/call',
      principals: { admin: { command: [...command, '--billing'] }, viewer: { command } },
    });
    expect(having(report, 'fail', 'inconclusive')).toEqual([]);
    expect(having(report, 'pass')).toContain('enforcement/call');
  });
});
