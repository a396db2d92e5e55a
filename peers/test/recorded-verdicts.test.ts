import { check } from 'mcp-exposure';
import { expect, onTestFinished, test, vi } from 'vitest';
import { recordedTargets } from '../../fixtures/src/peers/index.js';
import { inCheckout } from '../../fixtures/src/peers/launch.js';
import { readRecording, saddle, serveRecorded, wordpress, yii3 } from '../../fixtures/src/recorded/index.js';
import { listenFetch } from '../../fixtures/src/sdk/listen.js';
import { expectVerdict } from '../../fixtures/test/peers/verdict.js';
import { presets } from '../../packages/kit/src/presets.js';

test.each(recordedTargets.map((target) => [target.name, target] as const))('%s', async (name, target) => {
  const { checks } = await expectVerdict(target);
  if (name.startsWith('yii3')) {
    const { findings } = checks.find(({ id }) => id === 'hidden-equals-missing/resource');
    expect([...new Set(findings.flatMap(({ items }) => items))]).toEqual(['app://docs/secret']);
  }
});

test('the presets permit only what the real servers mark read-only', () => {
  const lists = [
    readRecording('saddle').get('builtin/read-tier/tools-list'),
    readRecording('wordpress-mcp-adapter').get('tools-list', 'admin'),
  ];
  const readOnly = lists
    .flatMap(({ response }) => response.result.tools)
    .filter(({ annotations }) => annotations.readOnlyHint);
  const permitted = Object.values(presets).flatMap((preset) =>
    [...Object.keys(preset.arguments ?? {}), preset.counts?.tool ?? []].flat(),
  );
  expect(permitted).toHaveLength(2);
  // WordPress names an ability's tool with a hyphen for the slash.
  for (const name of permitted) expect(readOnly.map((tool) => tool.name)).toContain(name.replace('/', '-'));
});

test("the saddle preset's patterns read the counts from the instructions, in every recorded state", () => {
  const { entries } = readRecording('saddle');
  const pairs = entries.flatMap((info) => {
    const login = info.case.replace(/get-site-info$/, 'initialize');
    const initialize = entries.find((entry) => entry.case === login && entry.principal === info.principal);
    return login !== info.case && initialize && !info.serverState.paused ? [{ info, initialize }] : [];
  });
  expect(pairs.length).toBeGreaterThan(15);
  for (const { info, initialize } of pairs) {
    const counts = JSON.parse(info.response.result.content[0].text).tools;
    for (const [gate, pattern] of Object.entries(presets.saddle.counts.instructions)) {
      const stated = initialize.response.result.instructions.match(pattern)?.[1] ?? 0;
      expect(Number(stated), `${gate} in ${info.case}`).toBe(counts[gate]);
    }
  }
});

test.each([
  ['wordpress', wordpress, 'refusal/filter-agnostic', 'fail'],
  ['saddle', () => saddle({ transport: 'builtin', state: 'read-tier' }), 'withheld-counts/instructions', 'pass'],
  ['yii3', yii3, 'hidden-equals-missing/prompt', 'pass'],
])('the example config for %s runs', async (name, server, only, status) => {
  const { url, close } = await listenFetch(serveRecorded(server()));
  onTestFinished(close);
  vi.stubEnv('SITE', new URL(url).origin);
  for (const principal of ['admin', 'subscriber', 'public']) {
    vi.stubEnv(`${principal.toUpperCase()}_LOGIN`, `${principal}-key`);
    vi.stubEnv(`${principal.toUpperCase()}_SECRET`, `Basic ${principal}-key`);
  }
  const { checks } = await check(inCheckout(`examples/presets/${name}.yaml`), { only });
  expect(checks).toMatchObject([{ id: only, status }]);
});
