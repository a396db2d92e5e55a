import type { Hooks } from '../model/hooks.js';
import type { Plan } from '../model/plan.js';
import type { Reply } from '../wire/connection.js';
import type { Part } from './part.js';
import type { Survey } from './survey.js';

/** What a check is given. */
export interface CheckContext {
  survey: Survey;
  /** The exchanges that `keeps` chose. It grows while the check runs. */
  kept: readonly Reply[];
  /** Registers a way to put back what a hook is about to change. It runs however the check ends, and at most once. */
  undo(step: () => unknown): () => Promise<void>;
}

/** One requirement, and the function that tests it. */
export interface Check {
  /** `suite/name`. */
  id: string;
  requirement: string;
  /** Where the requirement comes from. */
  source: { title: string; url: string };
  fix: string;
  /** Without these the check is skipped. */
  hooks?: readonly (keyof Hooks)[];
  /** The reason to give if the check finds nothing to try. */
  nothingToTry?: string;
  /**
   * Is shown every exchange of the run, whole, and notifications as an exchange with no response. Those for which it
   * holds come as `kept`, and the check runs after all the others. There is a `survey` once the lists have been read.
   */
  keeps?(reply: Reply, plan: Plan, survey?: Survey): boolean;
  /** Yields a verdict for each thing that it tries. The check's status is the worst of them. */
  run(context: CheckContext): AsyncIterable<Part>;
}

/**
 * Types a check. Pass the result in a config's `checks`.
 *
 * @example
 * ```js
 * const noBanner = defineCheck({
 *   id: 'house/no-instructions',
 *   requirement: 'No caller is given instructions.',
 *   source: { title: 'House rules', url: 'https://example.com/rules' },
 *   fix: 'Leave them out.',
 *   async *run({ survey }) {
 *     for (const caller of survey.callers) if (!caller.instructions) yield part.pass();
 *   },
 * });
 * ```
 */
export const defineCheck = (check: Check): Check => check;
