import type { Hooks } from './model/hooks.js';
import type { Part } from './part.js';
import type { Survey } from './survey/survey.js';

/** What a check is given. */
export interface CheckContext {
  survey: Survey;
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
  /** Yields a verdict for each thing that it tries. The check's status is the worst of them. */
  run(context: CheckContext): AsyncIterable<Part>;
}

/** Types a check. Pass the result in a config's `checks`. */
export const defineCheck = (check: Check): Check => check;
