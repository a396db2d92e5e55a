import type { Hooks } from './hooks.js';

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
  run(context: unknown): AsyncIterable<unknown>;
}

/** Types a check. Pass the result in a config's `checks`. */
export const defineCheck = (check: Check): Check => check;
