import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const SRC = new URL('../../src/', import.meta.url);
/** A folder imports only itself and the rows above it, types included. The entry points come last. */
const ORDER = [
  ['deadline.ts', 'log.ts'],
  ['protocol'],
  ['policy'],
  ['state'],
  ['filter'],
  ['http', 'stdio'],
  ['server', 'guard'],
];

const files = readdirSync(SRC, { recursive: true, encoding: 'utf8' })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'));
const sources = new Map(files.map((file) => [file, readFileSync(new URL(file, SRC), 'utf8')]));
const importsOf = (file) =>
  [...sources.get(file).matchAll(/^(?:import|export) (type )?[^;]*?from '(\.[^']*)\.js'/gm)].map(([, type, path]) => ({
    type,
    target: `${posix.join(posix.dirname(file), path)}.ts`,
  }));
const folderOf = (file) => file.split('/')[0];
const rankOf = (file) =>
  (ORDER.findIndex((row) => row.includes(folderOf(file))) + ORDER.length + 1) % (ORDER.length + 1);

test('a folder imports only those above it', () => {
  const inFolders = files.filter((file) => rankOf(file) < ORDER.length);
  const upwards = inFolders.flatMap((file) =>
    importsOf(file)
      .filter(({ target }) => folderOf(target) !== folderOf(file) && rankOf(target) >= rankOf(file))
      .map(({ target }) => `${file} imports ${target}`),
  );
  expect(inFolders.length).toBeGreaterThan(50);
  expect(upwards).toEqual([]);
});

test('no file imports itself by way of others', () => {
  const done = new Set();
  function circlesFrom(file, path) {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' > ')];
    if (done.has(file)) return [];
    done.add(file);
    return importsOf(file).flatMap(({ target }) => circlesFrom(target, [...path, file]));
  }
  expect(files.flatMap((file) => circlesFrom(file, []))).toEqual([]);
});

test("one file names the SDKs' private members", () => {
  const naming = files.filter((file) =>
    /\b_(registered|requestHandlers|onrequest|webStandard)/.test(sources.get(file)),
  );
  expect(naming).toEqual(['guard/internals.ts']);
});
