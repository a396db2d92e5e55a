import { METHODS } from '@mcp-exposure/adapter/filter';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MOUNTS } from './mounts.js';
import { expectedGate, LISTS, pagesOf, RUNS, requestsAbout, startWorld, urisOf, WORDS, worlds } from './worlds.js';

const OTHERS = [
  ['ping'],
  ['logging/setLevel', { level: 'debug' }],
  ['tools/call', { name: 'get-site-info' }],
  ['tools/call', { name: 'mcp-adapter-discover-abilities' }],
];

/** All that a caller can learn about one word: every answer, with its status and headers. */
async function transcript(served, { modern }, word) {
  const caller = await served.as('alice');
  const lines = [caller.greeting];
  for (const method of LISTS) lines.push(await pagesOf(caller, method));
  for (const request of [...OTHERS, ...requestsAbout(word)]) lines.push([request, await caller.send(...request)]);
  if (!modern) return lines;
  const stream = await caller.listen(urisOf(word));
  await stream.close();
  return [...lines, stream.messages];
}

test('the transcript has every method of the table', () => {
  const sent = [...OTHERS, ...requestsAbout('a')].map(([method]) => method);
  const methods = new Set(['initialize', 'server/discover', 'subscriptions/listen', ...LISTS, ...sent]);
  expect(methods).toEqual(new Set(METHODS.keys()));
});

test.each(MOUNTS)('$name answers as a twin that never had the hidden items', async (mount) => {
  const property = fc.asyncProperty(worlds, fc.constantFrom(...WORDS), async (world, word) => {
    // Capabilities are the server's and not the caller's, so both sides always have something to complete.
    const items = [{ kind: 'prompt', name: 'always' }, ...world.items];
    const real = startWorld(mount, world, 'conceal', items);
    const twin = startWorld(
      mount,
      world,
      'conceal',
      items.filter((item) => !item.tags || !expectedGate(world, item)),
    );
    expect(await transcript(real, mount, word)).toEqual(await transcript(twin, mount, word));
    expect(real.ran).toEqual(twin.ran);
  });
  await fc.assert(property, { ...RUNS, seed: RUNS.seed + MOUNTS.indexOf(mount) });
});
