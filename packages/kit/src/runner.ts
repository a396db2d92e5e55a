import {
  type Check,
  type CheckResult,
  type Coverage,
  KINDS,
  type LockedItem,
  type MatrixRow,
  openTraffic,
  type Plan,
  part,
  SURFACE_OF,
  type Surface,
  type Survey,
  Throttled,
  takeSurvey,
} from '@mcp-exposure/probe';
import { partsOf } from './run/one-check.js';
import { tally } from './run/tally.js';

export interface RunOptions {
  /** Aborting undoes what hooks changed, closes sessions, ends children, then rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Asked once, if `calls` is `read-only` and `invalid` would try more. True switches the run to `invalid`. */
  ask?(writers: Writers): Promise<boolean>;
}

/** The hidden tools and abilities that write, and that `calls: invalid` would try. */
export interface Writers {
  tools: number;
  /** Whether a read-only tool refused a call that lacked a required argument. Absent if there is none to ask. */
  validates?: boolean;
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
  coverage?: Coverage;
  requests: number;
}

const NOTHING_HIDDEN =
  'nothing was hidden from any named principal, so there was nothing to check: ' +
  'use principals with different rights, or name items under `hidden`';

function whoSeesWhat({ plan, callers, items }: Survey): Omit<Surveyed, 'calls'> {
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
    listed: callers.flatMap(({ name: principal, lists }) =>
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

/** Surveys the server and runs the checks in order. Rejects with a `SetupError` if the run cannot start. */
export async function runChecks(plan: Plan, checks: readonly Check[], options: RunOptions = {}): Promise<Run> {
  const traffic = openTraffic(plan, options.signal);
  const progress = (step: string, done: number): void => options.onProgress?.({ step, done, total: checks.length });
  try {
    progress('survey', 0);
    const survey = await takeSurvey(plan, traffic);
    const results: CheckResult[] = [];
    for (const check of checks) {
      progress(check.id, results.length);
      results.push(tally(check, await partsOf(check, survey), plan));
    }
    traffic.signal.throwIfAborted();
    const { problems, protocols, matrix } = whoSeesWhat(survey);
    const doubts = [...new Set([...problems, ...traffic.troubles])];
    const hides = survey.callers.some(
      (caller) => !caller.principal.anonymous && KINDS.some((kind) => survey.hiddenFrom(caller, kind).size > 0),
    );
    const undecided = doubts.length > 0 ? doubts.slice(0, 5).join('; ') : hides ? undefined : NOTHING_HIDDEN;
    return { protocols, matrix, checks: results, undecided, requests: traffic.requests };
  } catch (error) {
    traffic.signal.throwIfAborted();
    if (!(error instanceof Throttled)) throw error;
    const results = checks.map((check) => tally(check, [part.undecided(error.message)], plan));
    return { protocols: {}, matrix: [], checks: results, undecided: error.message, requests: traffic.requests };
  } finally {
    await traffic.close();
  }
}

/** Lists only. With `callNothing` not even the discover tool is called. */
export async function surveyOnly(plan: Plan, options: RunOptions & { callNothing?: boolean } = {}): Promise<Surveyed> {
  const traffic = openTraffic(plan, options.signal);
  try {
    const survey = await takeSurvey({ ...plan, hooks: {} }, traffic, options.callNothing);
    const calls = [...survey.items.tool.values(), ...survey.items.ability.values()].map((item) => {
      const { calls, why, invalid } = survey.usage(item);
      const unbreakable = calls === 'invalid' && invalid.length === 0;
      const permit = unbreakable ? { calls: 'none' as const, why: 'no schema to break' } : { calls, why };
      return { surface: SURFACE_OF[item.kind], name: item.name, ...permit };
    });
    return { ...whoSeesWhat(survey), calls };
  } catch (error) {
    traffic.signal.throwIfAborted();
    if (!(error instanceof Throttled)) throw error;
    return { protocols: {}, matrix: [], problems: [error.message], calls: [] };
  } finally {
    await traffic.close();
  }
}
