import { text } from 'node:stream/consumers';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { exchange } from '../../src/wire/http.js';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

test("a fetch handler's answer is let go once it has been read", async () => {
  const answers = [];
  function fetch() {
    const answer = new Response('a large answer');
    answers.push(new WeakRef(answer));
    return answer;
  }
  const url = 'http://localhost/mcp';
  const read = async () => {
    const request = { method: 'POST', url, headers: {}, signal: new AbortController().signal };
    return text((await exchange({ url, fetch, headers: async () => ({}) }, request)).body);
  };
  expect(await read()).toBe('a large answer');
  await expect.poll(() => collect() ?? answers[0].deref() === undefined, { timeout: 10_000 }).toBe(true);
});
