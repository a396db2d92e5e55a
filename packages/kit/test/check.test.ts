import { expect, test } from 'vitest';
import { check, defineCheck, SetupError } from '../src/index.js';
import { endpoint, shop, twoCallers } from './project.js';

const only = 'enforcement/call';

test('resolves to the report, with the options over the config', async () => {
  const { config } = await shop({ transport: 'fetch', faults: ['call-ungated'] });
  const steps = [];
  const report = await check(
    { ...config, seed: 1, only: 'listing' },
    { only, seed: 7, onProgress: ({ step }) => steps.push(step) },
  );
  expect(report).toMatchObject({ version: 1, seed: 7, status: 'fail', checks: [{ id: only, status: 'fail' }] });
  expect(report.principals[0]).toMatchObject({
    inProcess: true,
    headers: { authorization: 'Bearer ${ADMIN_AUTHORIZATION}' },
  });
  expect(steps).toEqual(['survey', only]);
});

test("runs a check of the user's own, whose id must be free", async () => {
  const { config } = await shop({ transport: 'fetch' });
  const own = defineCheck({
    id: 'shop/own',
    requirement: 'It holds.',
    source: { title: 'Ours', url: '' },
    fix: 'Set ${NOT_A_VARIABLE}.',
    async *run() {
      yield { status: 'inconclusive', reason: 'saw viewer-token' };
    },
  });
  expect(await check({ ...config, checks: [own] }, { only: 'shop' })).toMatchObject({
    status: 'inconclusive',
    checks: [{ id: 'shop/own', reason: 'saw ${VIEWER_AUTHORIZATION}', fix: own.fix }],
  });
  await expect(check({ ...config, checks: [{ ...own, id: only }] })).rejects.toThrow('is taken');
});

test('a token that expires in mid-run is replaced', async () => {
  const { config } = await shop({ transport: 'fetch' });
  let issued = 0;
  let uses = 0;
  const tokenUrl = await endpoint(() => ({ access_token: `short-lived-${++issued}` }));
  const fetch = (request) => {
    const token = /short-lived-(\d+)/.exec(request.headers.get('authorization'))?.[1];
    if (token && (token !== '1' || ++uses < 6)) request.headers.set('authorization', 'Bearer viewer-token');
    return config.fetch(request);
  };
  const viewer = { oauth: { tokenUrl, clientId: 'ci', clientSecret: 'secret' } };
  const report = await check(
    { ...config, fetch, principals: { admin: config.principals.admin, viewer }, confirmation: undefined },
    { only },
  );
  expect([report.status, issued]).toEqual(['pass', 2]);
});

test('rejects with a SetupError for a wrong option', async () => {
  const config = twoCallers('http://127.0.0.1:3000/mcp');
  await expect(check(config, { calls: 'every' })).rejects.toThrow(/^options: calls: expected one of/);
  await expect(check(config, { baseline: 'no-such.json' })).rejects.toBeInstanceOf(SetupError);
});

test("rejects with the signal's reason, also while waiting for a credential", async () => {
  const controller = new AbortController();
  const headers = () => {
    controller.abort('enough');
    return new Promise(() => {});
  };
  const config = { url: 'http://127.0.0.1:3000/mcp', principals: { a: { headers } }, limits: { startMs: 500 } };
  await expect(check(config, { signal: controller.signal })).rejects.toBe('enough');
});
