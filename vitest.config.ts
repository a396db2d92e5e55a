import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const at = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  // Tests import the source, so that coverage maps to it. Child processes run the build.
  resolve: {
    alias: [
      { find: /^@mcp-exposure\/(probe|adapter|gateway)$/, replacement: at('packages/$1/src/index.ts') },
      { find: /^@mcp-exposure\/(probe|adapter)\/(.+)$/, replacement: at('packages/$1/src/$2.ts') },
      { find: /^@mcp-exposure\/suites$/, replacement: at('suites/src/index.ts') },
      { find: /^mcp-exposure$/, replacement: at('packages/kit/src/index.ts') },
      { find: /^mcp-exposure\/vitest$/, replacement: at('packages/kit/src/vitest.ts') },
    ],
  },
  test: {
    include: ['test/**/*.test.ts', '{packages/*,suites,fixtures,examples}/test/**/*.test.ts'],
    setupFiles: ['scripts/test-home.ts'],
    // Importing the SDKs afresh for each file would take longer than most files' tests.
    isolate: false,
    // Many tests wait for something that must not come.
    maxWorkers: availableParallelism() + 1,
    execArgv: ['--max-semi-space-size=64'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    coverage: {
      provider: 'v8',
      include: ['packages/{probe,kit,adapter,gateway}/src/**/*.ts', 'suites/src/**/*.ts'],
      reporter: [['text', { skipFull: true }], 'text-summary'],
    },
  },
});
