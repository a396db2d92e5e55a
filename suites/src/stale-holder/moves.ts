import { groupBy, type Reply, type Survey } from '@mcp-exposure/probe';
import fc from 'fast-check';
import { endingsOf } from './endings.js';
import type { Event } from './history.js';
import { look } from './scene.js';
import { type Pair, viewsOf } from './views.js';

/** One thing that a caller can do. */
export interface Move extends Pick<Event, 'caller' | 'does' | 'tells'> {
  make(): Promise<Reply>;
}

/** A move, and whether it starts before the one ahead of it has ended. */
export interface Step {
  move: Move;
  overlaps: boolean;
}

/** `looks` show whose view a caller gets. `acts` end in every way, or borrow a session. */
export interface Moves {
  looks: Move[];
  acts: Move[];
}

const PATIENCE_MS = 2000;
const MAX_EPISODES = 2;
const MAX_ACTS = 3;

export async function movesOf(survey: Survey, pairs: readonly Pair[]): Promise<Moves> {
  const looks: Move[] = [];
  const acts: Move[] = [];
  const patienceMs = Math.min(PATIENCE_MS, survey.plan.limits.requestMs);
  for (const pair of pairs) {
    const { victim, actor } = pair;
    const views = (await viewsOf(survey, pair)).slice(0, 3).filter(({ bulky }, index) => !bulky || index === 0);
    for (const view of views) {
      const make = (): Promise<Reply> =>
        victim.admitted ? victim.connection.send(view.request, { patienceMs }) : look(survey, pair, view);
      looks.push({ caller: victim, does: view.does, tells: [{ other: actor, view }], make });
    }
    const [view] = views;
    if (
      !view ||
      !pair.leads ||
      !victim.admitted ||
      view.request.method === 'initialize' ||
      !actor.connection.session ||
      actor.endpoint !== victim.endpoint
    )
      continue;
    const session = (await survey.spare(actor)).connection;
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
  const leading = looks.length > 0 ? pairs.filter(({ leads }) => leads) : [];
  for (const caller of new Set(leading.map(({ actor }) => actor))) {
    for (const [how, [ending]] of groupBy(await endingsOf(survey, caller), (it) => it.how)) {
      const make = (): Promise<Reply> => caller.connection.send(ending.request, { ...ending.options, patienceMs });
      acts.push({ caller, does: `${ending.does}, and that ends in ${how}`, tells: [], make });
    }
  }
  return { looks, acts };
}

/** What chance would seldom play in a few runs: two failures in a row, and a failure while another request is under way. */
export function openings({ looks, acts }: Moves): Step[][] {
  const [look] = looks;
  const theirs = acts.filter(({ caller, tells }) => tells.length === 0 && caller === look?.tells[0]?.other);
  const [success] = theirs;
  const failure = theirs.find(({ does }) => does.endsWith('error'));
  if (!look || !success || !failure) return [];
  const then = (move: Move, overlaps = false): Step => ({ move, overlaps });
  return [
    [then(failure), then(failure), then(look)],
    [then(failure), then(success, true), then(look)],
  ];
}

/**
 * Interleavings as episodes: a few acts, then a look. The next request usually wipes what an act left behind, so
 * in evenly random steps most leaks would pass unseen. Shrinking drops episodes, acts and overlaps.
 */
export function interleavings({ looks, acts }: Moves): fc.Arbitrary<Step[]> {
  const anyOf = (moves: readonly Move[]): fc.Arbitrary<Move> => fc.noShrink(fc.constantFrom(...moves));
  const step = (move: fc.Arbitrary<Move>, odds: number): fc.Arbitrary<Step> =>
    fc.record({ move, overlaps: fc.nat(odds).map((draw) => draw === odds) });
  const episodes = looks.map((look) => {
    const theirs = acts.filter(
      ({ caller, tells }) => tells.length === 0 && look.tells.some(({ other }) => other === caller),
    );
    const failures = theirs.filter(({ does }) => does.endsWith('error'));
    const pools = [
      [failures, 3],
      [theirs, 3],
      [[...looks, ...acts], 1],
    ] as const;
    const act = fc.oneof(
      ...pools.filter(([pool]) => pool.length > 0).map(([pool, weight]) => ({ arbitrary: anyOf(pool), weight })),
    );
    const before = fc.array(step(act, 1), { maxLength: MAX_ACTS, size: 'max' });
    return fc.tuple(before, step(fc.constant(look), 4)).map(([first, last]) => [...first, last]);
  });
  return fc
    .array(fc.oneof(...episodes), { minLength: 1, maxLength: MAX_EPISODES, size: 'max' })
    .map((all) => all.flat());
}
