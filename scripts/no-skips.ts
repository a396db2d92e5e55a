import type { Reporter, TestModule } from 'vitest/node';

/** `describeExposure` shows a check that does not apply as a skipped test, named by the check's id. */
const CHECK_ID = /^[a-z-]+\/[a-z-]+\b/;

/** A vitest reporter for CI, where Redis and a browser are installed: a test that skips there fails the run. */
export default class NoSkips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const skipped = modules.flatMap(({ children }) => [...children.allTests('skipped')]);
    for (const test of skipped.filter(({ name }) => !CHECK_ID.test(name))) {
      console.error(`Skipped, but must run in CI: ${test.module.relativeModuleId} > ${test.fullName}`);
      process.exitCode = 1;
    }
  }
}
