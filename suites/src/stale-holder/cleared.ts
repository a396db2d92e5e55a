import {
  as,
  type Caller,
  defineCheck,
  groupBy,
  type HolderReadings,
  type Part,
  part,
  type Reply,
  type Survey,
} from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { eventually, pause } from '../verifiers/waiting.js';
import { type Ending, endingsOf, telling } from './endings.js';

const SETTLE_MS = 10;

/** The holder's readings for one request. `patience` scales the wait for an interrupted handler to finish. */
async function observe(
  survey: Survey,
  caller: Caller,
  ending: Ending,
  patience: number,
): Promise<HolderReadings & { reply: Reply }> {
  const readings: HolderReadings = { during: [], after: [] };
  await survey.plan.hooks.holder?.();
  const reply = await caller.connection.send(ending.request, ending.options);
  await pause(survey, patience * (SETTLE_MS + (ending.options ? ending.ms : 0)));
  await eventually(survey, async () => {
    const more = await survey.plan.hooks.holder?.();
    readings.during.push(...(more?.during ?? []));
    readings.after.push(...(more?.after ?? []));
    return readings.during.length === 0 || readings.after.length > 0;
  });
  return { ...readings, reply };
}

function flaw({ during, after }: HolderReadings, { how }: Ending): string | undefined {
  if (during.some((held) => held !== 'server')) return 'During a call, the holder is not the server that took it.';
  return after.some((held) => held !== 'empty') ? `The holder is not empty after a request ends in ${how}.` : undefined;
}

async function* watch(survey: Survey, caller: Caller): AsyncIterable<Part> {
  let seen = false;
  for (const ending of await endingsOf(survey, caller)) {
    const look = async (patience: number): ReturnType<typeof observe> => {
      const seen = await survey.scene(() => observe(survey, caller, ending, patience));
      if (!seen) throw new Error('trouble disturbed every reading of the holder');
      return seen;
    };
    const first = await look(1);
    // A handler that was still running rightly held the server, so look again and wait longer.
    const { reply, ...readings } = flaw(first, ending) ? await look(5) : first;
    const message = flaw(readings, ending);
    seen ||= readings.during.length > 0 && readings.after.length > 0;
    if (!message) continue;
    const story = [telling(caller, ending), `The holder hook reports ${JSON.stringify(readings)}.`];
    yield part.fail(caller, {
      severity: 'hygiene',
      cause: 'holder-wrong',
      items: [ending.request.method],
      message,
      exchanges: as('step', reply),
      story,
    });
  }
  yield seen
    ? part.pass()
    : part.undecided('the holder hook reported no reading from during and after any read-only call');
}

export const cleared = defineCheck({
  id: 'stale-holder/cleared',
  requirement: 'The current-server holder is the real server during a call, and empty after every kind of ending.',
  source: exposureFilter,
  fix: 'Set the holder around every handler, and empty it in `finally` and on abort. With async-local storage, store a cell and empty the cell, or a timer that the call left behind still sees it.',
  hooks: ['holder'],
  async *run({ survey }) {
    const named = survey.callers.filter(({ principal }) => !principal.anonymous);
    for (const [caller] of groupBy(named, ({ stateless, endpoint }) => `${endpoint} ${stateless}`).values()) {
      yield* watch(survey, caller);
    }
  },
});
