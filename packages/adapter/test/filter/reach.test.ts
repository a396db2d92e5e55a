import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { codeOf } from '../guard/wire.js';
import { MOUNTS } from './mounts.js';
import { expectedGate, LISTS, pagesOf, RUNS, requestsAbout, startWorld, urisOf, WORDS, worlds } from './worlds.js';

const CODES = {
  policy: /^ability_not_public_mcp$/,
  capability: /^capability_denied$/,
  disabled: /^tool_disabled$/,
  tier: /^(tier_denied|insufficient_scope)$/,
};

/** It would serve the URI of any resource, so a hidden one has a way round. */
const CATCH_ALL = { kind: 'template', name: 'app://r/{q}', tags: ['blue'], tier: 'read', values: WORDS };

async function namesListed(caller) {
  const names = new Set();
  for (const method of LISTS) {
    for (const { result = {} } of await pagesOf(caller, method)) {
      const all = Object.values(result).filter(Array.isArray).flat();
      for (const one of all) names.add(one.uriTemplate ?? one.uri ?? one.taskId ?? one.name);
    }
  }
  return names;
}

async function expectTheGates(world, caller, listed, { own }) {
  const counts = { policy: 0, capability: 0, disabled: 0, tier: 0 };
  const tools = world.items.filter(({ kind }) => kind === 'tool');
  for (const tool of tools) {
    const gate = expectedGate(world, tool);
    expect(codeOf(await caller.call(tool.name)) ?? 'ran').toMatch(CODES[gate] ?? 'ran');
    if (gate) counts[gate]++;
  }
  // Without a usable scope the built-in tools are withheld too.
  if (!listed.has('get-site-info')) return;
  const [total, open] = [tools.length + (own ? 4 : 1), tools.filter((tool) => !expectedGate(world, tool))];
  const { structuredContent } = (await caller.call('get-site-info', {})).result;
  expect(structuredContent.tools).toEqual({ ...counts, total, visible: total - tools.length + open.length });
  if (!own) return;
  const { abilities } = (await caller.call('mcp-adapter-discover-abilities', {})).result.structuredContent;
  expect(abilities.map(({ name }) => name)).toEqual(open.filter((tool) => tool.public).map(({ name }) => `x/${name}`));
}

test.each(MOUNTS)('$name lists what the gates let through, and no route reaches anything else', async (mount) => {
  const property = fc.asyncProperty(worlds, fc.constantFrom(...WORDS), async (world, word) => {
    // A low-level server's list does not say whether a URI is a template's, so a hidden one would take them all along.
    const catchAll = mount.lowLevel && expectedGate(world, CATCH_ALL) ? [] : [CATCH_ALL];
    const served = startWorld(mount, world, 'explain', [...world.items, ...catchAll]);
    const caller = await served.as('alice');
    const listed = await namesListed(caller);
    const items = world.items.filter(({ kind }) => !(mount.own && kind === 'event'));
    const hidden = items.filter((item) => expectedGate(world, item)).map(({ name }) => name);
    expect(items.map(({ name }) => name).filter((name) => !listed.has(name))).toEqual(hidden);
    await expectTheGates(world, caller, listed, mount);

    const answers = [];
    for (const request of requestsAbout(word)) answers.push([request[1].uri, (await caller.send(...request)).result]);
    for (const name of hidden) {
      expect(served.ran).not.toContain(name);
      expect(JSON.stringify(answers)).not.toMatch(
        new RegExp(`${name.replace(/[{}]/g, '\\$&')} (ran|rendered|served|happened)`),
      );
      expect(answers.filter(([uri, result]) => uri === name && result?.contents)).toEqual([]);
    }

    const uris = WORDS.flatMap(urisOf);
    const readable = uris.filter((uri) => listed.has(uri));
    const stream = await caller.listen(uris);
    for (const uri of [...uris.filter((one) => !listed.has(one)), ...readable]) await served.touch(uri);
    await vi.waitFor(() => expect(stream.heard().toSorted()).toEqual(readable.toSorted()), {
      interval: 2,
      timeout: 20_000,
    });
    await stream.close();
  });
  await fc.assert(property, { ...RUNS, seed: RUNS.seed + MOUNTS.indexOf(mount) });
});

test('the generated worlds meet every gate', () => {
  const met = fc
    .sample(worlds, { ...RUNS, numRuns: 10 })
    .flatMap((world) => world.items.map((item) => expectedGate(world, item)));
  expect(new Set(met)).toEqual(new Set([undefined, ...Object.keys(CODES)]));
});
