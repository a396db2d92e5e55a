import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, onTestFinished, test } from 'vitest';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

test('handlers get their types from their schemas', () => {
  const options = { strict: true, noEmit: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: ['node'] };
  const problems = ts.getPreEmitDiagnostics(ts.createProgram([at('typed-usage.ts')], options));
  expect(ts.formatDiagnostics(problems, ts.createCompilerHost(options))).toBe('');
});

test.each([
  ['sdk1', '@modelcontextprotocol/sdk'],
  ['sdk2', '@modelcontextprotocol/server'],
])('%s serves with only %s installed', (entry, sdk) => {
  const project = mkdtempSync(join(tmpdir(), 'one-sdk-'));
  onTestFinished(() => rmSync(project, { recursive: true }));
  for (const file of ['dist', 'package.json']) {
    cpSync(at(`../../${file}`), join(project, 'node_modules/@mcp-exposure/adapter', file), { recursive: true });
  }
  for (const name of [...Object.keys(JSON.parse(readFileSync(at('../../package.json'), 'utf8')).dependencies), sdk]) {
    const link = join(project, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(at(`../../../../node_modules/${name}`), link, 'junction');
  }
  writeFileSync(
    join(project, 'server.mjs'),
    `import { createRegistry } from '@mcp-exposure/adapter';
     import { serveStdio } from '@mcp-exposure/adapter/${entry}';
     import { createTestRig } from '@mcp-exposure/adapter/testing';
     await serveStdio(createTestRig().defineServer({ id: 'one', registry: createRegistry() }), { principal: { id: 'me' } });`,
  );
  const input = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get-site-info"}}';
  const output = execFileSync(process.execPath, ['server.mjs'], { cwd: project, input, encoding: 'utf8' });
  expect(JSON.parse(output).result.structuredContent.id).toBe('one');
});
