import type { Check, CheckResult, MatrixRow, Plan, Surface } from '@mcp-exposure/probe';

export interface RunOptions {
  /** Aborting undoes what hooks changed, closes sessions, ends children, then rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface Progress {
  /** `survey`, or the id of the check that is running. */
  step: string;
  done: number;
  total: number;
}

/** What the principals' lists show. */
export interface Surveyed {
  /** Protocol versions by principal. */
  protocols: Record<string, string[]>;
  matrix: MatrixRow[];
  /** Lists that could not be read whole. */
  problems: string[];
  /** Tools and abilities that a run may call, and those that safety holds back (`calls: 'none'`). */
  calls: { surface: Surface; name: string; calls: 'valid' | 'invalid' | 'none'; why: string }[];
}

/** A run's results, before credentials are redacted and a baseline is applied. */
export interface Outcome extends Pick<Surveyed, 'protocols' | 'matrix'> {
  checks: CheckResult[];
  /** Set when the run cannot pass whatever its checks say, as when nothing was hidden. */
  undecided?: string;
  requests: number;
}

export declare function runChecks(plan: Plan, checks: readonly Check[], options?: RunOptions): Promise<Outcome>;

/** Lists only. With `callNothing` not even the discover tool is called. */
export declare function surveyOnly(plan: Plan, options?: RunOptions & { callNothing?: boolean }): Promise<Surveyed>;
