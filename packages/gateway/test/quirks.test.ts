import { expect, test } from 'vitest';
import { connect, start } from './harness.js';
import { startUpstream } from './upstream.js';

async function clientBefore(on) {
  const { url } = await startUpstream(on);
  return connect((await start({ upstream: { url } })).url, 'ada');
}

const failing =
  (code) =>
  ({ id, response }) =>
    !!response.end(JSON.stringify({ id, error: { code, message: 'No' } }));

test.for([
  ['an empty object', () => ({}), true],
  ["PHP's empty object", () => [], true],
  ['an invalid request', failing(-32600), true],
  ['an internal error', failing(-32603), false],
])('whether %s for the templates means that there are none', async ([, answer, none]) => {
  const ada = await clientBefore({ 'resources/templates/list': answer });
  expect('result' in (await ada.ask('resources/read', { uri: 'doc://public/faq' }))).toBe(none);
});

test("a list that is down does not keep a session's stream shut", async () => {
  const ada = await clientBefore({ 'prompts/list': ({ response }) => !!response.writeHead(500).end() });
  expect((await ada.hear()).status).toBe(200);
});
