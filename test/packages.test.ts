import { posix } from 'node:path';
import ts from 'typescript';
import { describe, expect, test } from 'vitest';
import { filesUnder, manifestOf, PUBLISHED, read } from '../scripts/workspace.js';

const root = manifestOf('.');
const ours = PUBLISHED.map((folder) => manifestOf(folder).name);

const MAY_IMPORT = {
  'packages/probe': [],
  suites: ['@mcp-exposure/probe'],
  'packages/kit': ['@mcp-exposure/probe', '@mcp-exposure/suites'],
  'packages/adapter': [],
  'packages/gateway': ['@mcp-exposure/adapter'],
};

const importsOf = (file) => ts.preProcessFile(read(file)).importedFiles.map(({ fileName }) => fileName);
const resolved = (file, specifier) => posix.join(posix.dirname(file), specifier).replace(/\.js$/, '.ts');
const packagesIn = (files) => {
  const bare = files.flatMap(importsOf).filter((specifier) => !/^(\.|node:)/.test(specifier));
  return [...new Set(bare.map((specifier) => specifier.match(/^(@[^/]+\/)?[^/]+/)[0]))].sort();
};

function reachedFrom(entry) {
  const reached = new Set([entry]);
  for (const file of reached) {
    for (const specifier of importsOf(file)) if (specifier.startsWith('.')) reached.add(resolved(file, specifier));
  }
  return [...reached];
}

describe.each(PUBLISHED)('%s', (folder) => {
  const manifest = manifestOf(folder);
  const sources = filesUnder(`${folder}/src`, '.ts');
  const imported = packagesIn(sources).filter((name) => name !== manifest.name);

  test('imports run one way', () => {
    expect(MAY_IMPORT[folder]).toEqual(expect.arrayContaining(imported.filter((name) => ours.includes(name))));
    const relative = sources.flatMap((file) =>
      importsOf(file).flatMap((specifier) => (specifier.startsWith('.') ? resolved(file, specifier) : [])),
    );
    expect(relative.filter((file) => !file.startsWith(`${folder}/`))).toEqual([]);
  });

  test('depends on exactly what it imports', () => {
    const peers = Object.keys(manifest.peerDependencies ?? {});
    expect(Object.keys(manifest.dependencies ?? {}).sort()).toEqual(imported.filter((name) => !peers.includes(name)));
  });

  test('is whole in a git install', () => {
    expect(root.dependencies[manifest.name]).toBe(`file:${folder}`);
    const shipped = [...manifest.files, 'package.json'].map((file) => `${folder}/${file}`);
    expect(root.files).toEqual(expect.arrayContaining(shipped));
  });

  test('carries the licence and a README', () => {
    expect(read(`${folder}/LICENSE`)).toBe(read('LICENSE'));
    expect(read(`${folder}/README.md`)).toMatch(`# ${manifest.name}\n`);
  });
});

test('the root repeats the third-party dependencies of the published packages, and no others', () => {
  const thirdParty = (manifest) =>
    Object.entries(manifest.dependencies ?? {})
      .filter(([name]) => !ours.includes(name))
      .map(([name, range]) => `${name}@${range}`);
  expect(new Set(thirdParty(root))).toEqual(new Set(PUBLISHED.map(manifestOf).flatMap(thirdParty)));
});

test('the judge imports no MCP SDK', () => {
  const judge = ['packages/probe', 'suites', 'packages/kit'].flatMap((folder) => filesUnder(`${folder}/src`, '.ts'));
  expect(packagesIn(judge).filter((name) => name.startsWith('@modelcontextprotocol/'))).toEqual([]);
});

test.each(PUBLISHED)('the main entry of %s needs no optional peer', (folder) => {
  const peers = Object.keys(manifestOf(folder).peerDependencies ?? {});
  const needed = packagesIn(reachedFrom(`${folder}/src/index.ts`));
  expect(needed.filter((name) => peers.includes(name))).toEqual([]);
});
