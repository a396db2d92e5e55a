import type { Check } from '../collect/check.js';
import { part } from '../collect/part.js';
import { type Survey, takeSurvey } from '../collect/survey.js';
import { discredited } from '../collect/trial.js';
import { complaint } from '../judge/answer.js';
import type { LockedItem, Plan, Surface } from '../model/plan.js';
import type { CheckResult, Coverage, MatrixRow } from '../model/result.js';
import { Throttled } from '../survey/callers.js';
import { KINDS, SURFACE_OF } from '../survey/model.js';
import type { Reply } from '../wire/connection.js';
import { openTraffic } from '../wire/traffic.js';
import { coverageOf, noCoverage, type Writers, writersOf } from './coverage.js';
import { partsOf } from './one-check.js';
import { tally } from './tally.js';

export interface RunOptions {
  /** Aborting undoes what hooks changed, closes sessions, ends children, then rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Asked once, if `calls` is `read-only` and `invalid` would try more. True switches the run to `invalid`. */
  ask?(writers: Writers): Promise<boolean>;
}

/** How far a run has got. */
export interface Progress {
  /** `survey`, or the id of the check that is running. */
  step: string;
  done: number;
  total: number;
  /** The run now waits this long for the server. */
  waitMs?: number;
}

/** What the principals' lists show. */
export interface Surveyed {
  /** Protocol versions by principal. */
  protocols: Record<string, string[]>;
  matrix: MatrixRow[];
  /** Lists that could not be read whole. */
  problems: string[];
  writers?: Writers;
  /** Each principal's list entries. */
  listed?: LockedItem[];
  /** Tools and abilities that a run may call, and those that safety holds back (`calls: 'none'`). */
  calls: { surface: Surface; name: string; calls: 'valid' | 'invalid' | 'none'; why: string }[];
}

/** A run's results, before credentials are redacted and a baseline is applied. */
export interface Run extends Pick<Surveyed, 'protocols' | 'matrix'> {
  checks: CheckResult[];
  /** Set when the run cannot pass whatever its checks say, as when nothing was hidden. */
  undecided?: string;
  coverage: Coverage;
  requests: number;
}

const NOTHING_HIDDEN =
  'nothing was hidden from any named principal, so there was nothing to check: ' +
  'use principals with different rights, or name items under `hidden`';

function whoSeesWhat({ plan, callers, capable, items }: Survey): Omit<Surveyed, 'calls'> {
  const protocols = plan.principals.map((principal) => [
    principal.name,
    callers.filter((caller) => caller.principal === principal && caller.admitted).map(({ protocol }) => protocol),
  ]);
  return {
    protocols: Object.fromEntries(protocols),
    matrix: KINDS.flatMap((kind) =>
      [...items[kind].values()].map(({ name, listers }) => ({
        surface: SURFACE_OF[kind],
        name,
        visibleTo: [...new Set(listers.map((caller) => caller.name))],
      })),
    ),
    listed: [...callers, ...capable].flatMap(({ name: principal, lists }) =>
      KINDS.flatMap((kind) =>
        [...lists[kind].items].map(([name, entry]) => {
          const definition = kind === 'ability' ? { ...items.ability.get(name)?.definition, ...entry } : entry;
          return { principal, kind, name, definition };
        }),
      ),
    ),
    problems: callers.flatMap(({ name, lists }) =>
      KINDS.flatMap((kind) => (lists[kind].problem ? [`for ${name}, ${lists[kind].problem}`] : [])),
    ),
  };
}

/** Checks that hold callers apart in what they own, which takes no difference between their lists. */
const BEYOND_LISTS = /^(tenancy\/|enforcement\/(refused|arguments|indirect)$)/;

/** Why the run cannot pass, whatever its checks say. */
function doubtAbout(
  survey: Survey,
  problems: string[],
  coverage: Coverage,
  results: CheckResult[],
): string | undefined {
  const { traffic, path, memory } = survey;
  const misled = [...memory.trials.values()].flatMap((own) => [...own.values()]).find((it) => discredited(survey, it));
  const late = misled
    ? [`${complaint(misled.hidden)} was taken for a refusal, and later turned out to be trouble`]
    : [];
  const doubts = [...new Set([...problems, ...traffic.troubles, ...path.lapses, ...late])];
  if (doubts.length > 0) return doubts.slice(0, 5).join('; ');
  const apart = results.some(({ id, status }) => BEYOND_LISTS.test(id) && ['pass', 'warn', 'fail'].includes(status));
  // Being refused at login is all that is asked of an anonymous caller whom the config names.
  const shutOut = survey.callers.some(({ principal, admitted }) => !admitted && !principal.added);
  return apart || shutOut || Object.values(coverage).some(({ hidden }) => hidden > 0) ? undefined : NOTHING_HIDDEN;
}

/** Surveys the server and runs the checks in order. Rejects with a `SetupError` if the run cannot start. */
export async function runChecks(plan: Plan, checks: readonly Check[], options: RunOptions = {}): Promise<Run> {
  let progress = { step: 'survey', done: 0, total: checks.length };
  const traffic = openTraffic(plan, options.signal, (waitMs) => options.onProgress?.({ ...progress, waitMs }));
  const kept = new Map(checks.filter(({ keeps }) => keeps).map((check) => [check, [] as Reply[]]));
  const watch = (reply: Reply): void => {
    for (const [check, replies] of kept) if (check.keeps?.(reply, plan)) replies.push(reply);
  };
  try {
    options.onProgress?.(progress);
    const survey = await takeSurvey(plan, traffic, { watch });
    const writers = options.ask && plan.calls === 'read-only' && (await writersOf(survey, true));
    if (writers && (await options.ask?.(writers))) survey.plan.calls = 'invalid';

    const done = new Map<Check, CheckResult>();
    for (const check of [...checks.filter((it) => !kept.has(it)), ...kept.keys()]) {
      progress = { ...progress, step: check.id, done: done.size };
      options.onProgress?.(progress);
      const started = performance.now();
      const result = tally(check, await partsOf(check, survey, kept.get(check) ?? []), plan);
      done.set(check, { ...result, durationMs: Math.round(performance.now() - started) });
    }
    traffic.signal.throwIfAborted();
    const results = checks.flatMap((check) => done.get(check) ?? []);
    const { problems, protocols, matrix } = whoSeesWhat(survey);
    const coverage = coverageOf(survey);
    const undecided = doubtAbout(survey, problems, coverage, results);
    return { protocols, matrix, checks: results, undecided, coverage, requests: traffic.requests };
  } catch (error) {
    traffic.signal.throwIfAborted();
    if (!(error instanceof Throttled)) throw error;
    const results = checks.map((check) => tally(check, [part.undecided(error.message)], plan));
    return {
      protocols: {},
      matrix: [],
      checks: results,
      undecided: error.message,
      coverage: noCoverage(),
      requests: traffic.requests,
    };
  } finally {
    await traffic.close();
  }
}

interface SurveyOnlyOptions extends RunOptions {
  /** Not even the discover tool is called. */
  callNothing?: boolean;
  /** Is given the survey while its connections are open. A read-only tool is then called, to see it validate. */
  inspect?(survey: Survey): Promise<void>;
}

/** Reads the lists, and runs no check. */
export async function surveyOnly(plan: Plan, options: SurveyOnlyOptions = {}): Promise<Surveyed> {
  const traffic = openTraffic(plan, options.signal);
  try {
    const survey = await takeSurvey({ ...plan, hooks: {} }, traffic, {
      calling: options.callNothing ? 'nothing' : 'abilities',
    });
    const calls = [...survey.items.tool.values(), ...survey.items.ability.values()].map((item) => {
      const { calls, why, invalid } = survey.usage(item);
      const unbreakable = calls === 'invalid' && invalid.length === 0;
      const permit = unbreakable ? { calls: 'none' as const, why: 'no schema to break' } : { calls, why };
      return { surface: SURFACE_OF[item.kind], name: item.name, ...permit };
    });
    const writers = await writersOf(survey, options.inspect !== undefined);
    await options.inspect?.(survey);
    return { ...whoSeesWhat(survey), calls, writers };
  } catch (error) {
    traffic.signal.throwIfAborted();
    if (!(error instanceof Throttled)) throw error;
    return { protocols: {}, matrix: [], problems: [error.message], calls: [] };
  } finally {
    await traffic.close();
  }
}
