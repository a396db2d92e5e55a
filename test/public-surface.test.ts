import { expect, test } from 'vitest';
import { SNAPSHOT, surface } from '../scripts/surface.js';
import { read } from '../scripts/workspace.js';

const recorded = read(SNAPSHOT).trim().split(/\r?\n/);

test('nothing in the public surface is removed or changed', () => {
  const now = new Set(surface());
  const advice = 'Users rely on these. If the break is meant, add a major changeset and run `npm run surface`.';
  expect(
    recorded.filter((fact) => !now.has(fact)),
    advice,
  ).toEqual([]);
});

test('the snapshot covers every kind of promise', () => {
  const kinds = new Set(recorded.map((fact) => fact.match(/^\w+/)[0]));
  expect(kinds).toEqual(new Set(['baseline', 'check', 'command', 'config', 'error', 'export', 'lock']));
});
