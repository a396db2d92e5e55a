import { defineCheck, type McpRequest, type Part, type Survey } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { pause } from '../verifiers/waiting.js';
import { endingsOf } from './endings.js';
import { NO_PAIRS, pairsOf } from './pairs.js';
import { look, type Scene, stage } from './scene.js';
import { type Pair, type View, viewsOf } from './views.js';

const PATIENCE_MS = 1500;
/** The rest are tried with the victim first, whose request then resumes under whoever came next. */
const VIEWS_IN_BOTH_ORDERS = 3;
const VIEWS_DURING_SLOW_CALL = 2;

// Far from the ids that a connection hands out, and never used twice: a session must not see an id again.
let sharedId = 1_000_000_000;

/** The verdict on one pair, whose requests are under way together. */
export async function inOverlap(survey: Survey, pair: Pair): Promise<Part> {
  const { victim, actor } = pair;
  const views = await viewsOf(survey, pair);
  const endings = views.length > 0 && pair.leads ? await endingsOf(survey, actor) : [];
  const slow = endings.find(({ options }) => options);
  // An answer sent to the wrong caller never reaches the right one, so neither waits for long.
  const patienceMs = Math.min(survey.plan.limits.requestMs, Math.ceil(PATIENCE_MS + 5 * (slow?.ms ?? 0)));

  const scene = (
    view: View,
    does: string,
    request: McpRequest,
    victimFirst: boolean,
    sameId: boolean,
    headStartMs = 0,
  ): Scene => {
    const lines = [`${actor.name} ${does}`, `${victim.name} ${view.does}`];
    const [first, second] = victimFirst ? lines.reverse() : lines;
    return {
      view,
      story: [`${first}.`, `Before the answer comes, ${second}${sameId ? ' with the same JSON-RPC id' : ''}.`],
      when: `while their requests overlap${sameId ? ' with equal ids' : ''}`,
      async play() {
        const id = sameId ? ++sharedId : undefined;
        const act = () => actor.connection.send(request, { id, patienceMs });
        const see = () =>
          victim.admitted ? victim.connection.send(view.request, { id, patienceMs }) : look(survey, pair, view, id);
        const later = async <T>(send: () => Promise<T>): Promise<T> =>
          headStartMs > 0 ? pause(survey, headStartMs).then(send) : send();
        const [a, b] = await Promise.all(victimFirst ? [see(), later(act)] : [act(), later(see)]);
        return victimFirst ? { steps: [b], seen: a } : { steps: [a], seen: b };
      },
    };
  };

  // Equal ids show all that unequal ones would, and answers that are routed by id besides.
  const twins = views
    .filter(({ request }) => request.method !== 'initialize')
    .slice(0, pair.leads ? undefined : 1)
    .flatMap((view, index) =>
      (index < VIEWS_IN_BOTH_ORDERS && (pair.leads || !victim.admitted) ? [true, false] : [true]).map((victimFirst) =>
        scene(view, view.does, view.request, victimFirst, true),
      ),
    );
  const during = views
    .slice(0, pair.leads && victim.admitted ? VIEWS_DURING_SLOW_CALL : 0)
    .flatMap((view, index) =>
      slow ? [scene(view, slow.does, slow.request, false, index % 2 === 1, slow.options?.interrupt?.afterMs)] : [],
    );
  return stage(survey, pair, [...twins, ...during]);
}

export const overlap = defineCheck({
  id: 'stale-holder/overlap',
  requirement:
    "While principals' requests overlap, also with equal JSON-RPC ids, each gets its own view, and no answer goes to the wrong one.",
  source: exposureFilter,
  fix: 'Keep the caller in the request, as an argument or in request-local storage, never in a variable that requests share. Give each session or request its own server and transport objects.',
  nothingToTry: NO_PAIRS,
  async *run({ survey }) {
    if (survey.plan.limits.concurrency < 2)
      return yield { status: 'inconclusive', reason: 'requests cannot overlap while limits.concurrency is 1' };
    for (const pair of pairsOf(survey)) yield await inOverlap(survey, pair);
  },
});
