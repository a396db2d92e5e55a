import { defineCheck, groupBy, type Part, type Survey } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { pause } from '../verifiers/waiting.js';
import { type Ending, endingsOf, telling } from './endings.js';
import { NO_PAIRS, pairsOf } from './pairs.js';
import { look, type Scene, stage } from './scene.js';
import { type Pair, type View, viewsOf } from './views.js';

/** The server needs a moment to notice that a request has gone. */
const NOTICE_MS = 3;

/** A noisy timing can put an interruption after the handler's end, so each is also tried much earlier. */
function sooner(ending: Ending): Ending {
  const interrupt = ending.options?.interrupt;
  return interrupt ? { ...ending, options: { interrupt: { ...interrupt, afterMs: interrupt.afterMs / 3 } } } : ending;
}

/** The verdict on one pair. A pair that does not lead only makes the same requests in turn. */
export async function inSequence(survey: Survey, pair: Pair): Promise<Part> {
  const { victim, actor } = pair;
  const views = await viewsOf(survey, pair);
  const endings = views.length > 0 && pair.leads ? await endingsOf(survey, actor) : [];
  const scene = (ending: Ending, view: View, waitMs = ending.options ? NOTICE_MS : 0): Scene => ({
    view,
    story: [telling(actor, ending), `${victim.name} ${view.does}.`],
    when: `after that principal's request ends in ${ending.how}`,
    async play() {
      const step = await actor.connection.send(ending.request, ending.options);
      if (waitMs > 0) await pause(survey, waitMs);
      return { steps: [step], seen: await look(survey, pair, view) };
    },
  });
  // The very same request first, for an answer that is kept a moment and handed to the next caller.
  const echoes = views
    .filter(({ request }) => request.method !== 'initialize')
    .map((view) => scene({ how: 'success', does: view.does, request: view.request, ms: 0 }, view));
  const echoed = new Set(echoes.map(({ view }) => view.request.method));
  const unseen = endings.filter(({ how, request }) => how !== 'success' || !echoed.has(request.method));
  // The first of each error meets the two plainest views, a list and a call. Other endings take the views in turn.
  const others = [...groupBy(unseen, ({ how }) => how)].flatMap(([how, same]) => {
    const [first, ...rest] = same;
    if (!victim.admitted) return first.options ? [] : views.slice(-1).map((view) => scene(first, view));
    const plainest = views.slice(0, how.endsWith('error') ? 2 : 1).map((view) => scene(sooner(first), view));
    return [...plainest, ...rest.slice(0, 1).map((ending, turn) => scene(ending, views[turn % views.length] as View))];
  });
  // An interrupted handler often runs on, and leaves its caller behind only when it finishes. A quick one has by then.
  const quickest = Math.min(...endings.map(({ ms }) => ms));
  const late = endings
    .filter(({ options, ms }) => options && victim.admitted && ms > quickest + NOTICE_MS)
    .flatMap((ending) => views.slice(0, 1).map((view) => scene(ending, view, NOTICE_MS + 1.5 * ending.ms)));
  return stage(survey, pair, [...echoes, ...late, ...others]);
}

export const sequence = defineCheck({
  id: 'stale-holder/sequence',
  requirement:
    "After another principal's request ends in success, a tool error, a protocol error, a cancellation or a dropped connection, a caller gets what it gets alone.",
  source: exposureFilter,
  fix: 'Set the current caller on every request, also when there is no credential, and clear it in `finally` and on abort. Better, pass it as an argument. Put the caller in the key of every cache.',
  nothingToTry: NO_PAIRS,
  async *run({ survey }) {
    for (const pair of pairsOf(survey)) yield await inSequence(survey, pair);
  },
});
