import { as, defineCheck, groupBy, type Part, part, type Survey } from '@mcp-exposure/probe';
import fc from 'fast-check';
import { exposureFilter } from '../sources.js';
import { type Event, firstViolation, storyOf, type Violation } from './history.js';
import { interleavings, movesOf, openings, type Step } from './moves.js';
import { NO_PAIRS, pairsOf } from './pairs.js';
import type { Pair } from './views.js';

const RUNS = 2;
const SHRINK_MS = 20_000;
const REPEATS_NEEDED = 2;
const REPLAYS = 5;

async function perform(steps: readonly Step[]): Promise<Event[]> {
  const events: Promise<Event>[] = [];
  for (const { move, overlaps } of steps) {
    if (!overlaps) await Promise.all(events);
    events.push(move.make().then((reply) => ({ ...move, overlaps, reply })));
  }
  return Promise.all(events);
}

async function explore(survey: Survey, pairs: readonly Pair[]): Promise<Part> {
  const { looks, acts } = await movesOf(survey, pairs);
  if (looks.length === 0) return { status: 'skipped' };
  let smallest: { history: Event[]; violation: Violation } | undefined;
  let unanswered: string | undefined;
  async function play(steps: readonly Step[]): Promise<Event[]> {
    const history = await survey.scene(() => perform(steps));
    const stuck = history?.find(({ reply, caller }) => caller.admitted && reply.fault === 'unreachable');
    unanswered ??= history ? stuck?.reply.failure : 'trouble disturbed every try at an interleaving';
    return history ?? [];
  }

  async function holds(steps: Step[]): Promise<boolean> {
    const history = await play(steps);
    const violation = firstViolation(history);
    if (!violation) return true;
    const { view, at } = violation;
    const own = looks.find(({ tells }) => tells.some((tell) => tell.view === view));
    for (let replays = 0, hits = 0; replays < REPLAYS; replays++) {
      await view.refresh?.();
      // The caller alone first, so that the steps and not what came before them are the cause.
      await own?.make();
      const alone = await own?.make();
      if (view.refresh && alone && view.borrowed(alone).length > 0) return true;
      const reply = (await play(steps))[at]?.reply;
      if (!reply || view.borrowed(reply).length === 0 || ++hits < REPEATS_NEEDED) continue;
      const over = history.findIndex(({ overlaps }, index) => index > at && !overlaps);
      smallest = { history: over < 0 ? history : history.slice(0, over), violation };
      return false;
    }
    return true;
  }

  let deadline = Number.POSITIVE_INFINITY;
  let broken: unknown;
  const property = fc.asyncProperty(interleavings({ looks, acts }), async (steps) => {
    if (broken || performance.now() > deadline) return true;
    const held = await holds(steps).catch((error) => {
      broken = error;
      return true;
    });
    if (!held) deadline = Math.min(deadline, performance.now() + SHRINK_MS);
    return held;
  });
  const examples = openings({ looks, acts }).map((steps): [Step[]] => [steps]);
  await fc.check(property, { seed: survey.plan.seed, numRuns: RUNS + examples.length, examples, unbiased: true });

  if (!smallest) {
    if (broken) throw broken;
    return unanswered ? part.undecided(unanswered) : part.pass();
  }
  const { history, violation } = smallest;
  return part.fail(history[violation.at]?.caller ?? violation.other, {
    severity: violation.view.severity,
    cause: 'borrowed-view',
    items: violation.items,
    message: "In a generated interleaving, a caller gets another principal's view.",
    exchanges: history.flatMap(({ reply }) => as('step', reply)),
    story: storyOf(history, violation),
  });
}

export const model = defineCheck({
  id: 'stale-holder/model',
  requirement:
    'In generated interleavings of principals, methods, endings, sessions and endpoints, each caller gets what it gets alone.',
  source: exposureFilter,
  fix: 'Follow the story to find the state that outlives a request, and tie it to the request. The same `--seed` plays the same interleavings.',
  nothingToTry: NO_PAIRS,
  async *run({ survey }) {
    const pairs = [...pairsOf(survey), ...pairsOf(survey, true)];
    for (const era of groupBy(pairs, ({ victim }) => victim.stateless).values()) yield await explore(survey, era);
  },
});
