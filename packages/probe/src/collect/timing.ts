import { judgeTimings, type TimingOutcome, type Timings } from '../judge/timing.js';
import { seeded } from '../model/random.js';
import type { Caller } from '../survey/model.js';
import type { Reply } from '../wire/connection.js';
import type { McpRequest } from '../wire/message.js';
import type { Survey } from './survey.js';

/** Requests that should take equally long: one for something real, and two for things that do not exist. */
export interface Race {
  caller: Caller;
  real: McpRequest;
  missing: [McpRequest, McpRequest];
}

/** What a race showed, and how many requests it took. Without an outcome, trouble disturbed every run. */
export interface Raced {
  result?: Exclude<TimingOutcome, { needs: unknown }>;
  sent: number;
  /** The last answer to the real request, and to a missing one. */
  replies: Reply[];
}

const PAIRS = 120;
const WARM_UP = 3;

/** Times a real request against a missing one, in pairs whose order the seed decides. */
export async function race(survey: Survey, { caller, real, missing: [missing, other] }: Race): Promise<Raced> {
  const raced: Raced = { sent: 0, replies: [] };

  async function pairs(count: number, a: McpRequest, b: McpRequest): Promise<number[]> {
    const differences: number[] = [];
    for (let pair = -WARM_UP; pair < count; pair++) {
      const swapped = seeded(survey.plan.seed, `${raced.sent} ${JSON.stringify(a.params)}`).readUInt8() % 2 === 1;
      const first = await caller.connection.send(swapped ? b : a, { alone: true });
      const second = await caller.connection.send(swapped ? a : b, { alone: true });
      const [ofA, ofB] = swapped ? [second, first] : [first, second];
      raced.sent += 2;
      if (a === real) raced.replies = [ofA, ofB];
      if (first.failure || second.failure) break;
      if (pair >= 0) differences.push(ofA.ms - ofB.ms);
    }
    return differences;
  }

  const runs = { first: [real, missing], confirming: [real, other], control: [missing, other] } as const;
  const timings: Timings = { first: [] };
  for (let run: keyof Timings = 'first'; ; ) {
    const [a, b] = runs[run];
    // The first run grows, and the others have to be a little surer than it was.
    const count = run === 'first' ? PAIRS : Math.round(timings.first.length * 1.5);
    const differences = await survey.scene(() => pairs(count, a, b));
    if (differences?.length !== count) return raced;
    timings[run] = [...(timings[run] ?? []), ...differences];
    const result = judgeTimings(timings);
    if ('outcome' in result) return { ...raced, result };
    run = result.needs;
  }
}
