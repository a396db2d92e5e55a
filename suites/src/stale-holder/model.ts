import {
  as,
  type Caller,
  type Connection,
  defineCheck,
  groupBy,
  type Part,
  part,
  type Reply,
  type Survey,
} from '@mcp-exposure/probe/internal';
import fc from 'fast-check';
import { exposureFilter } from '../sources.js';
import { endingsOf } from './endings.js';
import { type Event, firstViolation, storyOf, type Violation } from './history.js';
import { NO_PAIRS, pairsOf } from './pairs.js';
import { look } from './scene.js';
import { type Pair, viewsOf } from './views.js';

/** One thing that a caller can do. */
interface Move extends Pick<Event, 'caller' | 'does' | 'tells'> {
  make(): Promise<Reply>;
}

interface Step {
  move: number;
  overlaps: boolean;
}

const RUNS = 16;
const MAX_STEPS = 14;
const PATIENCE_MS = 2000;
const SHRINK_MS = 20_000;
const REPEATS_NEEDED = 2;
const REPLAYS = 5;

async function movesOf(survey: Survey, pairs: readonly Pair[]): Promise<{ looks: Move[]; acts: Move[] }> {
  const looks: Move[] = [];
  const acts: Move[] = [];
  const patienceMs = Math.min(PATIENCE_MS, survey.plan.limits.requestMs);
  const lent = new Map<Caller, Connection>();
  for (const pair of pairs) {
    const { victim, actor } = pair;
    const views = (await viewsOf(survey, pair)).slice(0, 3);
    for (const view of views) {
      const make = (): Promise<Reply> =>
        victim.admitted ? victim.connection.send(view.request, { patienceMs }) : look(survey, pair, view);
      looks.push({ caller: victim, does: view.does, tells: [{ other: actor, view }], make });
    }
    const [view] = views;
    if (
      !view ||
      view.request.method === 'initialize' ||
      !actor.connection.session ||
      actor.endpoint !== victim.endpoint
    )
      continue;
    const session = lent.get(actor) ?? (await survey.reconnect(actor)).connection;
    lent.set(actor, session);
    const make = (): Promise<Reply> => session.send(view.request, { as: victim.principal, patienceMs });
    acts.push({
      caller: victim,
      does: `${view.does} with ${actor.name}'s session id`,
      tells: [{ other: actor, view }],
      make,
    });
  }
  for (const look of looks) {
    const same = looks.filter(({ caller, does }) => caller === look.caller && does === look.does);
    look.tells = [...new Set(same.flatMap(({ tells }) => tells))];
  }
  for (const caller of new Set(looks.length > 0 ? pairs.map(({ actor }) => actor) : [])) {
    for (const [how, [ending]] of groupBy(await endingsOf(survey, caller), (it) => it.how)) {
      if (!ending) continue;
      const make = (): Promise<Reply> => caller.connection.send(ending.request, { ...ending.options, patienceMs });
      acts.push({ caller, does: `${ending.does}, and that ends in ${how}`, tells: [], make });
    }
  }
  return { looks, acts };
}

async function play(moves: readonly Move[], steps: readonly Step[]): Promise<Event[]> {
  const events: Promise<Event>[] = [];
  for (const { move: index, overlaps } of steps) {
    const move = moves[index];
    if (!overlaps) await Promise.all(events);
    if (move) events.push(move.make().then((reply) => ({ ...move, overlaps, reply })));
  }
  return Promise.all(events);
}

async function explore(survey: Survey, pairs: readonly Pair[]): Promise<Part> {
  const { looks, acts } = await movesOf(survey, pairs);
  if (looks.length === 0) return { status: 'skipped' };
  const moves = [...looks, ...acts];
  let smallest: { history: Event[]; violation: Violation } | undefined;
  let unanswered: Reply | undefined;

  async function holds(steps: Step[]): Promise<boolean> {
    const history = await play(moves, steps);
    const violation = firstViolation(history);
    unanswered ??= history.find(({ reply, caller }) => caller.admitted && reply.fault === 'unreachable')?.reply;
    if (!violation) return true;
    const { view, at } = violation;
    const own = looks.find(({ tells }) => tells.some((tell) => tell.view === view));
    for (let replays = 0, hits = 0; replays < REPLAYS; replays++) {
      await view.refresh?.();
      // The caller alone first, so that the steps and not what came before them are the cause.
      await own?.make();
      const alone = await own?.make();
      if (view.refresh && alone && view.borrowed(alone).length > 0) return true;
      const reply = (await play(moves, steps))[at]?.reply;
      if (!reply || view.borrowed(reply).length === 0 || ++hits < REPEATS_NEEDED) continue;
      smallest = { history, violation };
      return false;
    }
    return true;
  }

  const among = (from: number, count: number): fc.Arbitrary<number> =>
    fc.noShrink(fc.noBias(fc.integer({ min: from, max: from + count - 1 })));
  const step = fc.record({
    move: acts.length > 0 ? fc.oneof(among(0, looks.length), among(looks.length, acts.length)) : among(0, looks.length),
    overlaps: fc.nat(2).map((draw) => draw === 2),
  });
  const runs = fc.array(step, { minLength: 1, maxLength: MAX_STEPS, size: 'max' });
  let deadline = Number.POSITIVE_INFINITY;
  let broken: unknown;
  const property = fc.asyncProperty(runs, async (steps) => {
    if (broken || performance.now() > deadline) return true;
    const held = await holds(steps).catch((error) => {
      broken = error;
      return true;
    });
    if (!held) deadline = Math.min(deadline, performance.now() + SHRINK_MS);
    return held;
  });
  await fc.check(property, { seed: survey.plan.seed, numRuns: RUNS, unbiased: true });

  if (!smallest) {
    if (broken) throw broken;
    return unanswered ? part.undecided(unanswered.failure ?? '') : part.pass();
  }
  const { history, violation } = smallest;
  return part.fail(history[violation.at]?.caller ?? violation.other, {
    severity: violation.view.severity,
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
