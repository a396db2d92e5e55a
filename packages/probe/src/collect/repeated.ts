import type { Line } from './line.js';
import { type Part, part } from './part.js';

const REPEATS = 4;

/** A failure needs a repeat, with the sentinel served before and after. */
export async function repeated(line: Line, method: string, observe: () => Promise<Part>): Promise<Part> {
  const first = await observe();
  if (first.status !== 'fail') return first;
  for (let tries = 0; tries < REPEATS && (await line.recover(method)) !== 'down'; tries++) {
    const again = await observe();
    const steady = (await line.recover(method)) === 'steady';
    if (steady && (again.status !== 'fail' || again.cause === first.cause)) return again;
  }
  return part.undecided('trouble kept a failure from being repeated', first.items[0]);
}
