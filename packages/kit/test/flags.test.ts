import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { pairOutputs } from '../src/cli/outputs.js';
import { principalsOf } from '../src/cli/target.js';
import { selectChecks } from '../src/select.js';

beforeEach(() => vi.stubEnv('GITHUB_STEP_SUMMARY', 'summary'));
afterEach(() => vi.unstubAllEnvs());

test.each([
  ['', 'pretty'],
  ['json', 'json'],
  ['>a.txt json', 'json>a.txt pretty'],
  ['>a.sarif >b.XML', 'sarif>a.sarif junit>b.XML pretty'],
  ['junit html >a >b', 'junit>a html>b pretty'],
  ['json junit >a github', 'json junit>a github>summary'],
  ['json >-', 'json'],
])('the formats and outputs "%s" mean "%s"', (given, expected) => {
  const flags = (given.match(/\S+/g) ?? []).map((word) =>
    word.startsWith('>') ? { file: word.slice(1) } : { format: word },
  );
  expect(
    pairOutputs(flags)
      .map(({ format, file }) => (file ? `${format}>${file}` : format))
      .join(' '),
  ).toBe(expected);
});

test('two formats cannot share stdout', () => {
  expect(() => pairOutputs([{ format: 'json' }, { format: 'junit' }])).toThrow('json and junit cannot share stdout');
});

test('--as collects headers by name, and allows a caller with none', () => {
  expect(principalsOf(['a=Cookie: s=1:2', 'guest', 'a=X-Tenant:t', 'b='], 'headers')).toEqual({
    a: { headers: { Cookie: 's=1:2', 'X-Tenant': 't' } },
    guest: {},
    b: {},
  });
});

test.each([
  [['a=hush'], 'should look like'],
  [['Authorization: Bearer hush'], 'should look like'],
  [['a=Authorization: Bearer '], 'has no token'],
  [['a=K: hush', 'a=K: hush2'], 'sets K twice'],
])('--as %j is refused without being quoted', (flags, cause) => {
  expect(() => principalsOf(flags, 'headers')).toThrow(new RegExp(`^(?!.*hush).*${cause}`));
});

test('--only takes ids, suites, globs and lists, and keeps the order', () => {
  const all = ['listing/pages', 'listing/live', 'refusal/gate-order'].map((id) => ({ id }));
  const ids = (only) => selectChecks(all, { only }).map(({ id }) => id);
  expect(ids('listing')).toEqual(['listing/pages', 'listing/live']);
  expect(ids(['refusal/*', '*/live'])).toEqual(['listing/live', 'refusal/gate-order']);
  expect(ids('refusal, listing/pages')).toEqual(['listing/pages', 'refusal/gate-order']);
  expect(() => ids(['listing', 'refusals'])).toThrow('No check matches "refusals"; did you mean "refusal"?');
  expect(() => ids('')).toThrow('No check matches');
});

test('--skip takes from what --only picks, and may not leave nothing', () => {
  const all = ['listing/pages', 'listing/live', 'refusal/gate-order'].map((id) => ({ id }));
  expect(selectChecks(all, { skip: 'listing' })).toEqual([all[2]]);
  expect(selectChecks(all, { only: 'listing', skip: ['*/live', 'refusal'] })).toEqual([all[0]]);
  expect(() => selectChecks(all, { skip: 'listings' })).toThrow('No check matches "listings"');
  expect(() => selectChecks(all, { only: 'refusal', skip: '*/gate-order' })).toThrow('leaves no check');
});
