import type { Check } from '../collect/check.js';
import { type Part, part } from '../collect/part.js';
import type { Survey } from '../collect/survey.js';
import { takeSurvey } from '../collect/take-survey.js';
import { discredited } from '../collect/trial.js';
import { complaint } from '../judge/answer.js';
import type { Plan } from '../model/plan.js';
import type { CheckResult, Coverage } from '../model/result.js';
import { Throttled } from '../survey/callers.js';
import type { Reply } from '../wire/connection.js';
import { openTraffic } from '../wire/traffic.js';
import { coverageOf, noCoverage, writersOf } from './coverage.js';
import { partsOf } from './one-check.js';
import type { RunOptions } from './options.js';
import { strayNotices } from './stray-notices.js';
import { type Surveyed, whoSeesWhat } from './survey-only.js';
import { tally } from './tally.js';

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
  let surveyed: Survey | undefined;
  const notices = strayNotices();
  const watch = (reply: Reply): void => {
    notices.watch(reply);
    for (const [check, replies] of kept) if (check.keeps?.(reply, plan, surveyed)) replies.push(reply);
  };
  try {
    options.onProgress?.(progress);
    const survey = await takeSurvey(plan, traffic, { watch });
    surveyed = survey;
    const writers = options.ask && plan.calls === 'read-only' && (await writersOf(survey, true));
    if (writers && (await options.ask?.(writers))) survey.plan.calls = 'invalid';

    const done = new Map<Check, { parts: Part[]; durationMs: number }>();
    for (const check of [...checks.filter((it) => !kept.has(it)), ...kept.keys()]) {
      progress = { ...progress, step: check.id, done: done.size };
      options.onProgress?.(progress);
      const started = performance.now();
      const parts = await partsOf(check, survey, kept.get(check) ?? []);
      done.set(check, { parts, durationMs: Math.round(performance.now() - started) });
    }
    const results: CheckResult[] = [];
    for (const check of checks) {
      const { parts = [], durationMs } = done.get(check) ?? {};
      results.push({ ...tally(check, await notices.sift(survey, parts), plan), durationMs });
    }
    traffic.signal.throwIfAborted();
    const { problems, protocols, matrix } = whoSeesWhat(survey);
    const coverage = coverageOf(survey);
    const undecided = doubtAbout(survey, problems, coverage, results);
    // Ending the sessions takes requests too.
    await traffic.close();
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
