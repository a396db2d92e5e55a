import { type MatrixRow, type Plan, type Survey, type Surveyed, surveyOnly } from '@mcp-exposure/probe';
import type { Loaded } from '../config/load.js';
import { resolvePlan } from '../config/plan.js';
import { redactNames, redactText } from '../credentials/redact.js';
import { untilAborted } from '../deadline.js';
import type { Lock } from '../stored/lock.js';
import type { Invocation } from './invocation.js';
import { table, tell } from './terminal.js';

/** Reads each principal's lists, and reports on stderr those that could not be read whole. */
export async function survey(
  loaded: Loaded,
  { secrets, signal, onProgress, clearProgress }: Invocation,
  { lock, ...options }: { lock?: Lock; callNothing?: boolean; inspect?(survey: Survey): Promise<void> } = {},
): Promise<Surveyed & { plan: Plan; principals: string[] }> {
  const { plan } = await untilAborted(() => resolvePlan(loaded, secrets, signal, lock), signal);
  const { protocols, problems: unread, ...named } = await surveyOnly(plan, { signal, onProgress, ...options });
  clearProgress();
  const problems = unread.map((problem) => redactText(problem, secrets));
  for (const problem of problems) await tell(`warning: ${problem}`);
  return {
    plan,
    principals: plan.principals.map(({ name }) => name),
    protocols,
    problems,
    ...redactNames(named, secrets),
  };
}

export const matrixTable = (principals: readonly string[], matrix: readonly MatrixRow[]): string =>
  table([
    [...principals, 'surface', 'name'],
    ...matrix.map(({ surface, name, visibleTo }) => [
      ...principals.map((principal) => (visibleTo.includes(principal) ? 'yes' : '-')),
      surface,
      name,
    ]),
  ]);
