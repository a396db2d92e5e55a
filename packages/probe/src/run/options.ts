import type { Writers } from './coverage.js';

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
