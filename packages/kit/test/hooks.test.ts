import { expect, test } from 'vitest';
import { endpoint, planOf, project, twoCallers } from './project.js';

const base = twoCallers('http://127.0.0.1:3000/mcp');
const hooksOf = async (hooks, limits?) => (await planOf({ ...base, hooks, limits })).plan.hooks;
const script = (text) => [process.execPath, '-e', text];

test("a command reads its input on stdin, in the config's folder", async () => {
  const hooks = {
    pause: script('fs.writeFileSync("got", fs.readFileSync(0)); console.log("done")'),
    effects: { command: script('console.log(\'\\uFEFF{"a":2,"b":"3"}\')') },
  };
  const { path, read } = project({ 'c.json': { ...base, hooks } });
  const { plan } = await planOf(path('c.json'));
  await plan.hooks.pause({ paused: true });
  expect(JSON.parse(read('got'))).toEqual({ paused: true });
  expect(await plan.hooks.effects()).toEqual({ a: 2, b: 3 });
});

test("a URL gets a POST with its own headers, and none of a principal's", async () => {
  const seen = [];
  const url = await endpoint(({ headers, body }) => seen.push([headers.authorization, headers['x-key'], body]) && []);
  const hooks = await hooksOf({ touch: { url, headers: { 'X-Key': 'k' } }, effects: url });
  await hooks.touch({ uri: 'doc://a' });
  expect(await hooks.effects()).toEqual({});
  expect(seen).toEqual([
    [undefined, 'k', '{"uri":"doc://a"}'],
    [undefined, undefined, '{}'],
  ]);
});

test.each([
  [() => ({ during: ['me'], after: [] }), 'output.during.0: expected one of "server"|"other"|"empty"'],
  [() => Promise.reject(new Error('no database')), 'no database'],
  [script('console.error("no database"); process.exit(1)'), 'ended with exit code 1: no database'],
  [script('console.log("Notice: x")'), 'its output is not JSON'],
  [script(''), 'it gave no output'],
  [script('setInterval(() => console.log("x".repeat(9999)))'), 'printed more than 5000 bytes'],
  [['no-such-hook'], 'no-such-hook could not be started'],
])('a broken hook is named, with the cause: %#', async (holder, cause) => {
  const { message } = await (await hooksOf({ holder }, { answerBytes: 5000 })).holder().catch((error) => error);
  expect(message).toMatch(/^The holder hook failed: /);
  expect(message).toContain(cause);
});

test('a URL that fails, redirects or says too much is an error', async () => {
  const url = await endpoint(({ url }) =>
    url.endsWith('big') ? 'x'.repeat(200) : new Response('', { status: Number(url.slice(-3)) }),
  );
  const hooks = await hooksOf(
    { pause: `${url}/500`, outage: `${url}/302`, effects: `${url}/big` },
    { answerBytes: 100 },
  );
  await expect(hooks.pause({ paused: true })).rejects.toThrow('answered HTTP 500');
  await expect(hooks.outage({ failing: true })).rejects.toThrow('answered HTTP 302');
  await expect(hooks.effects()).rejects.toThrow('over 100 bytes');
});

test('a hook of any form ends at the request limit', async () => {
  const never = () => new Promise(() => {});
  const hooks = await hooksOf(
    { pause: never, outage: await endpoint(never), touch: script('setInterval(() => {}, 99)') },
    { requestMs: 100 },
  );
  for (const hook of Object.values(hooks)) await expect(hook({})).rejects.toThrow('in 100 ms');
});
