import { expect, test } from 'vitest';
import { Secrets } from '../src/credentials/secrets.js';
import { applyLock, readLock, writeLock } from '../src/stored/lock.js';
import { project } from './project.js';

const none = { tools: [], prompts: [], resources: [], abilities: [] };
const row = (surface, name) => ({ surface, name, visibleTo: ['viewer'] });
const matrix = [row('tools', 'b'), row('tools', 'a'), row('tools', 'Z'), row('resources', 'doc://1')];

test('rewriting sorts, and keeps other principals and unlocked surfaces', async () => {
  const old = { version: 1, principals: { viewer: { tools: ['gone'], resources: 'any' }, admin: { tools: ['x'] } } };
  const { path, read } = project({ 'l.json': `\uFEFF${JSON.stringify(old)}\r\n` });
  await writeLock(path('l.json'), ['viewer'], { matrix, problems: [] });
  const principals = {
    admin: { ...none, tools: ['x'] },
    viewer: { ...none, tools: ['Z', 'a', 'b'], resources: 'any' },
  };
  expect(read('l.json')).toBe(`${JSON.stringify({ version: 1, principals }, null, 2)}\n`);
});

test.each([
  [
    'a list was cut short',
    '{"version":1,"principals":{}}',
    ['for viewer, tools/list failed'],
    'could not be read whole',
  ],
  ['a later release wrote it', '{"version":2}', [], 'version 1 only'],
  ['it holds a note', '{"version":1,"principals":{},"note":"x"}', [], 'note'],
  ['it has a merge conflict', '<<<<<<< ours\n{}', [], 'not valid JSON'],
])('a lock is left as it is when %s', async (_name, content, problems, cause) => {
  const { path, read } = project({ 'l.json': content });
  await expect(writeLock(path('l.json'), ['viewer'], { matrix, problems })).rejects.toThrow(cause);
  expect(read('l.json')).toBe(content);
});

test('invisible characters in a name are spelled out for the reviewer, and read back', async () => {
  const { path, read } = project();
  await writeLock(path('l.json'), ['viewer'], { matrix: [row('tools', 'a\u202eb')], problems: [] });
  expect(read('l.json')).toContain(String.raw`"a\u202eb"`);
  expect((await readLock(path('l.json'))).principals.viewer.tools).toEqual(['a\u202eb']);
});

test('a principal may see what is locked, and an unknown one nothing', async () => {
  const viewer = { tools: 'any', resources: ['doc://a?key=${VIEWER_X_KEY}'] };
  const lock = await readLock(project({ 'l.json': { version: 1, principals: { viewer } } }).path('l.json'));
  const secrets = new Secrets();
  secrets.headers({ 'x-key': 'open-sesame' }, 'viewer');
  expect(applyLock({ name: 'viewer' }, lock, secrets).locked).toEqual({
    prompts: [],
    abilities: [],
    resources: expect.arrayContaining(['doc://a?key=open-sesame']),
  });
  expect(applyLock({ name: 'constructor' }, lock, secrets).locked).toEqual(none);
});
