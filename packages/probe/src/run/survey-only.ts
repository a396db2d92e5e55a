import type { Survey } from '../collect/survey.js';
import { takeSurvey } from '../collect/take-survey.js';
import type { LockedItem, Plan, Surface } from '../model/plan.js';
import type { MatrixRow } from '../model/result.js';
import { Throttled } from '../survey/callers.js';
import { KINDS, SURFACE_OF } from '../survey/model.js';
import { openTraffic } from '../wire/traffic.js';
import { type Writers, writersOf } from './coverage.js';
import type { RunOptions } from './options.js';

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

export function whoSeesWhat({ plan, callers, capable, items }: Survey): Omit<Surveyed, 'calls'> {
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
