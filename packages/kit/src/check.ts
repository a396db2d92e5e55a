import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { type CallLevel, type Progress, type RunOptions, runChecks, type Writers } from '@mcp-exposure/probe';
import { z } from 'zod';
import { type Loaded, load, type Source, sourceOf } from './config/load.js';
import { resolvePlan } from './config/plan.js';
import type { ResolvedPrincipal } from './config/principals.js';
import { parseWith, within } from './config/problems.js';
import { overridableKeys } from './config/schema.js';
import type { Config } from './config/types.js';
import { redactError, redactReport } from './credentials/redact.js';
import { Secrets } from './credentials/secrets.js';
import { untilAborted } from './deadline.js';
import type { Report, ReportedCheck } from './report.js';
import { printableLines } from './reporters/printable.js';
import { allChecks, selectChecks } from './select.js';
import { applyBaseline, readBaseline, writeBaseline } from './stored/baseline.js';
import { activePath, storedPath } from './stored/file.js';
import { readLock } from './stored/lock.js';

/** Settings for one run. They take the place of the config's keys of the same name. */
export interface CheckOptions {
  /** Checks to run: ids, suite names, or globs with `*`. */
  only?: string | readonly string[];
  /** Checks to leave out, named as in `only`. */
  skip?: string | readonly string[];
  seed?: number;
  calls?: CallLevel;
  /** Requests a second, at most. */
  rate?: number;
  /** Also compares how long answers take, which sends many more requests. */
  timing?: boolean;
  /** The file of known findings, relative to the working directory. */
  baseline?: string;
  /** Aborting undoes what hooks changed, closes sessions, ends children, then rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/**
 * Checks a server and resolves to the report, whatever its verdict.
 *
 * @param config - A config, or the path of a config file.
 * @throws `SetupError` if the config is wrong, the server is unreachable or a named principal cannot log in.
 * @example
 * const report = await check('mcp-exposure.config.yaml', { calls: 'invalid' });
 * assert.equal(report.status, 'pass');
 */
export async function check(config: Config | string, options: CheckOptions = {}): Promise<Report> {
  const secrets = new Secrets();
  try {
    const { signal, onProgress } = options;
    return await run(await loadWith(await sourceOf(config), options, secrets), secrets, { signal, onProgress });
  } catch (error) {
    options.signal?.throwIfAborted();
    // A test runner prints this, and it may quote the server.
    const shown = redactError(error, secrets);
    throw Object.assign(shown, { message: printableLines(shown.message), stack: printableLines(shown.stack ?? '') });
  }
}

/** Loads a config, and lets the options override it. */
export async function loadWith(source: Source, options: CheckOptions, secrets: Secrets): Promise<Loaded> {
  const loaded = await load(source, secrets);
  const given = await within('options', () => parseWith(z.object(overridableKeys), options));
  const set = Object.entries({ ...given, baseline: given.baseline && resolve(given.baseline) }).filter(
    ([, value]) => value !== undefined,
  );
  const overridden = [...(loaded.overridden ?? []), ...set.map(([key]) => key)];
  return { ...loaded, config: { ...loaded.config, ...Object.fromEntries(set) }, overridden };
}

/** A command that left one of these out would reach another server, or call more, than the run did. */
function flagsOf({ config, overridden = [] }: Loaded, callers: readonly ResolvedPrincipal[]): string[] {
  const shown = callers.map((caller) => caller.shown);
  const url = shown.find(({ name, url }) => url && !config.principals[name]?.url)?.url;
  const principals = shown
    .filter(({ name }) => Object.hasOwn(config.principals, name))
    .flatMap(({ name, headers = {} }) => {
      const settings = Object.entries(headers).map(([header, value]) => `${name}=${header}: ${value}`);
      return settings.length > 0 ? settings : name;
    });
  return [
    ...(overridden.includes('url') && url ? ['--url', url] : []),
    ...(overridden.includes('principals') ? principals.flatMap((principal) => ['--as', principal]) : []),
    ...(overridden.includes('calls') && config.calls ? ['--calls', config.calls] : []),
    ...(overridden.includes('rate') ? ['--rate', String(config.rate)] : []),
    ...(overridden.includes('timing') && config.timing ? ['--timing'] : []),
  ];
}

interface CommandOptions extends RunOptions {
  /** The run's failures are first written to the baseline, with this as their reason. */
  accept?: string;
}

export async function run(
  loaded: Loaded,
  secrets: Secrets,
  { signal, onProgress, ask, accept }: CommandOptions,
): Promise<Report> {
  const started = performance.now();
  const known = allChecks(loaded);
  const selected = selectChecks(known, loaded.config);
  const lockFile = activePath('lock', loaded);
  const lock = lockFile ? await readLock(lockFile) : undefined;
  const baselineFile = (accept ? storedPath : activePath)('baseline', loaded);
  let baseline =
    baselineFile && (!accept || existsSync(baselineFile)) ? await readBaseline(baselineFile, known) : undefined;

  const { plan, callers } = await untilAborted(() => resolvePlan(loaded, secrets, signal, lock), signal);
  const seed = loaded.config.seed ?? baseline?.seed ?? plan.seed;
  const asked: { writers?: Writers; agreed?: boolean } = {};
  const outcome = await runChecks({ ...plan, seed }, selected, {
    signal,
    onProgress,
    async ask(writers) {
      // A level that the user chose is their answer.
      asked.agreed = loaded.config.calls === undefined && (await ask?.(writers));
      asked.writers = asked.agreed ? undefined : writers;
      return asked.agreed === true;
    },
  });

  const report = redactReport(
    {
      version: 1,
      seed,
      status: 'inconclusive',
      reason: outcome.undecided,
      coverage: outcome.coverage,
      writers: asked.writers,
      config: loaded.file,
      flags: [...flagsOf(loaded, callers), ...(asked.agreed ? ['--calls', 'invalid'] : [])],
      lock: lockFile && relative('.', lockFile),
      baseline: baselineFile && relative('.', baselineFile),
      principals: callers.map(({ shown }) => ({ ...shown, protocols: outcome.protocols[shown.name] ?? [] })),
      ...(plan.absent.length > 0 && { absent: plan.absent.map(({ name }) => name) }),
      matrix: outcome.matrix,
      checks: outcome.checks,
      requests: outcome.requests,
      durationMs: Math.round(performance.now() - started),
    },
    secrets,
  );
  const found = { ...report, untried: plan.untried };
  if (accept && baselineFile) baseline = await writeBaseline(baselineFile, found, accept, baseline?.findings);
  const checks = baseline ? applyBaseline(found, baseline) : report.checks;
  return { ...report, status: verdict(checks, report.reason), checks };
}

function verdict(checks: readonly ReportedCheck[], undecided: string | undefined): Report['status'] {
  if (checks.some(({ status }) => status === 'fail')) return 'fail';
  return undecided || checks.some(({ status }) => status === 'inconclusive') ? 'inconclusive' : 'pass';
}
