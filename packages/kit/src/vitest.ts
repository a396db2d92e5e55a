import { beforeAll, describe, type TestContext, test } from 'vitest';
import { type CheckOptions, check, loadWith } from './check.js';
import { sourceOf } from './config/load.js';
import type { Config } from './config/types.js';
import { Secrets } from './credentials/secrets.js';
import { onInterrupt } from './interrupt.js';
import type { Report } from './report.js';
import { printable, renderCheck } from './reporters/index.js';
import { allChecks, selectChecks } from './select.js';

/** Settings for `describeExposure`. */
export interface DescribeOptions extends CheckOptions {
  /** The name of the `describe` block. The default is `mcp-exposure`. */
  name?: string;
}

/** The longest delay that a timer takes. The config's `limits` bound the run. */
const noTimeout = 2 ** 31 - 1;

/**
 * Adds one vitest test for each check. The server is checked once, before the first of them.
 * A check that fails or is inconclusive is red, and so is a run in which nothing was hidden.
 *
 * @param config - A config, or the path of a config file.
 * @example
 * describeExposure('mcp-exposure.config.yaml', { skip: 'stale-holder' });
 */
export function describeExposure(config: Config | string, options: DescribeOptions = {}): void {
  describe(options.name ?? 'mcp-exposure', async () => {
    const loaded = await loadWith(await sourceOf(config), options, new Secrets());
    let report: Report;

    beforeAll(async () => {
      const interrupt = new AbortController();
      const stopListening = onInterrupt((reason) => interrupt.abort(reason));
      const signal = AbortSignal.any([interrupt.signal, ...(options.signal ? [options.signal] : [])]);
      report = await check(config, { ...options, signal }).finally(stopListening);
    }, noTimeout);

    for (const { id } of selectChecks(allChecks(loaded), loaded.config))
      test(id, (context) => judge(id, report, context));
  });
}

async function judge(
  id: string,
  report: Report,
  { skip, annotate }: Pick<TestContext, 'skip'> & Partial<TestContext>,
): Promise<void> {
  const result = report.checks.find((candidate) => candidate.id === id);
  if (!result) throw failure(`${id} did not run.`);
  const text = renderCheck(result, report, { color: false });
  if (result.status === 'fail' || result.status === 'inconclusive') throw failure(text);
  // Vitest counts a file of skipped tests as green, so in an undecided run some test must carry the verdict.
  const carriesVerdict = result.status !== 'skipped' || report.checks.every(({ status }) => status === 'skipped');
  if (report.reason && carriesVerdict) throw failure(`Inconclusive: ${printable(report.reason)}`);
  if (result.status === 'skipped') skip(printable(result.reason ?? 'does not apply'));
  // Vitest has had annotations since 3.2.
  if (result.status === 'warn') await (annotate ? annotate(text, 'warning') : console.warn(text));
}

/** Without a stack, which would point into the kit and not at the fault. */
const failure = (message: string): Error => Object.assign(new Error(message), { stack: `Error: ${message}` });
