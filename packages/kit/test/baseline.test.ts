import { describe, expect, test } from 'vitest';
import { applyBaseline, readBaseline, writeBaseline } from '../src/stored/baseline.js';
import { project } from './project.js';

const id = 'enforcement/call';
const failure = (items, principal = 'viewer') => ({
  status: 'fail',
  severity: 'execution',
  principal,
  items,
  exchanges: [],
});
const entry = (item, reason = 'old') => ({ check: id, principal: 'viewer', item, reason });
const runOf = (result, rest = {}) => ({
  seed: 1,
  untried: {},
  checks: [{ id, fix: 'Gate it.', findings: [], ...result }],
  ...rest,
});
const judge = (result, entries, rest?) => applyBaseline(runOf(result, rest), { version: 1, findings: entries })[0];

describe('applying', () => {
  test('known failures warn, with their reason', () => {
    expect(
      judge({ status: 'fail', findings: [failure(['a']), failure([])] }, [entry('a'), entry(undefined, 'older')]),
    ).toMatchObject({
      status: 'warn',
      findings: [
        { status: 'warn', items: ['a'], known: 'old' },
        { status: 'warn', items: [], known: 'older' },
      ],
    });
  });

  test('a new item, or the same item for another principal, still fails', () => {
    expect(
      judge({ status: 'fail', findings: [failure(['a', 'b']), failure(['a'], 'editor')] }, [entry('a')]),
    ).toMatchObject({
      status: 'fail',
      fix: 'Gate it.',
      findings: [
        { status: 'warn', items: ['a'] },
        { status: 'fail', items: ['b'] },
        { status: 'fail', principal: 'editor' },
      ],
    });
  });

  test('accepting a failure uncovers the undecided part beneath it', () => {
    expect(judge({ status: 'fail', reason: 'not called: b', findings: [failure(['a'])] }, [entry('a')]).status).toBe(
      'inconclusive',
    );
  });

  test('an entry that no longer matches fails', () => {
    expect(judge({ status: 'pass' }, [entry('a')])).toMatchObject({
      status: 'fail',
      fix: expect.stringContaining('Remove the entry'),
      findings: [{ status: 'fail', severity: 'hygiene', items: ['a'] }],
    });
  });

  test.each([
    ['skipped', { status: 'skipped' }, {}],
    ['undecided', { status: 'inconclusive' }, {}],
    ['sampled', { status: 'pass', coverage: [{ probed: 20, total: 21 }] }, {}],
    ['left untried', { status: 'warn' }, { untried: { tools: ['*'] } }],
    ['part of a broken run', { status: 'pass' }, { reason: 'the server died' }],
    ['not run', { id: 'other/check', status: 'pass' }, {}],
  ])('an entry is not stale if its check was %s', (_name, result, rest) => {
    expect(judge(result, [entry('a')], rest)).toMatchObject({ status: result.status, findings: [] });
  });
});

test('writing keeps reasons and what did not run, drops what is fixed, and sorts', async () => {
  const { path, read } = project();
  const elsewhere = { ...entry('z'), check: 'listing/pages' };
  await writeBaseline(path('b.json'), runOf({ status: 'fail', findings: [failure(['c', 'a'])] }), 'new', [
    elsewhere,
    entry('c'),
    entry('fixed'),
  ]);
  expect(JSON.parse(read('b.json'))).toEqual({
    version: 1,
    seed: 1,
    findings: [entry('a', 'new'), entry('c'), elsewhere],
  });
});

test.each([
  [{ version: 2, entries: [] }, 'b.json: version: is 2'],
  [{ version: 1, findings: [entry('a', ' ')] }, 'b.json: findings.0.reason: must say why'],
  [{ version: 1, findings: [{ ...entry('a'), check: 'enforcement/cal' }] }, 'did you mean "enforcement/call"'],
  [{ version: 1, findings: [{ ...entry('a'), owner: 'x' }] }, 'b.json: findings.0: Unrecognized key: "owner"'],
  ['{\n"version": 1,\n}', 'b.json:3: is not valid JSON'],
])('a wrong baseline is refused: %j', async (content, cause) => {
  await expect(readBaseline(project({ 'b.json': content }).path('b.json'), [{ id }])).rejects.toThrow(cause);
});
