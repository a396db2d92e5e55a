import { setTimeout as sleep } from 'node:timers/promises';
import type { Survey } from '@mcp-exposure/probe';

/** How long a change made through a hook may take to show. */
const PROPAGATION_MS = 3000;

export const pause = (survey: Survey, ms: number): Promise<void> =>
  sleep(ms, undefined, { signal: survey.traffic.signal });

/** Whether a condition comes to hold while a change spreads. */
export async function eventually(survey: Survey, holds: () => boolean | Promise<boolean>): Promise<boolean> {
  for (let waited = 0, delay = 5; !(await holds()); waited += delay, delay *= 2) {
    if (waited >= PROPAGATION_MS * 0.8) return false;
    await pause(survey, delay);
  }
  return true;
}
