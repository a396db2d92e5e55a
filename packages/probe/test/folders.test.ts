import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** Every import in a package's folders: the file, its folder, and the folder or module that it names. */
function importsUnder(root) {
  const source = new URL(root, import.meta.url);
  const files = readdirSync(source, { recursive: true }).map((file) => file.replaceAll('\\', '/'));
  return files
    .filter((file) => file.includes('/') && file.endsWith('.ts'))
    .flatMap((file) =>
      [...readFileSync(new URL(file, source), 'utf8').matchAll(/from '([^']+)';$/gm)].map(([, named]) => ({
        file,
        from: file.split('/')[0],
        to: named.startsWith('.') ? posix.join(posix.dirname(file), named).split('/')[0] : named,
      })),
    );
}

const probe = importsUnder('../src/');

test('a folder of the probe imports only those above it', () => {
  const order = ['model', 'judge', 'wire', 'make', 'survey', 'collect', 'run'];
  expect(probe.filter(({ from, to }) => !order.includes(from) || order.indexOf(to) > order.indexOf(from))).toEqual([]);
});

test('the judge imports nothing that could send a request or read a clock', () => {
  const pure = ['model', 'judge', 'node:util'];
  expect(probe.filter(({ from, to }) => from === 'judge' && !pure.includes(to))).toEqual([]);
});

test('a suite imports the verifiers, and no other suite, but for the harvest that identity shares with tenancy', () => {
  const suites = importsUnder('../../../suites/src/');
  const folders = new Set(suites.map(({ from }) => from));
  const allowed = ({ from, to }) => to === from || to === 'verifiers' || (from === 'identity' && to === 'tenancy');
  expect(suites.filter((it) => folders.has(it.to) && !allowed(it))).toEqual([]);
});
