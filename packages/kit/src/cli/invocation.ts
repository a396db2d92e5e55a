import type { Progress } from '@mcp-exposure/probe';
import type { Secrets } from '../credentials/secrets.js';

/** What every command shares with `main`. */
export interface Invocation {
  secrets: Secrets;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
  /** Wipes the progress line, before anything is printed. */
  clearProgress(): void;
}

export const exitCodes = { pass: 0, fail: 1, setup: 2, inconclusive: 3 } as const;
