import { defineCheck, type Part, type Survey } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { pause } from '../verifiers/waiting.js';
import { type Ending, endingsOf, telling } from './endings.js';
import { NO_PAIRS, pairsOf } from './pairs.js';
import { look, type Scene, stage } from './scene.js';
import { type Pair, type View, viewsOf } from './views.js';

/** The server needs a moment to notice that a request has gone. */
const NOTICE_MS = 3;

/** The verdict on one pair. A pair that does not lead gets each kind of ending once, with the plainest view. */
export async function inSequence(survey: Survey, pair: Pair): Promise<Part> {
  const { victim, actor } = pair;
  const views = await viewsOf(survey, pair);
  const thorough = pair.leads && victim.admitted;
  const endings = views.length > 0 ? await endingsOf(survey, actor) : [];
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
    .slice(0, pair.leads ? undefined : 1)
    .map((view) => scene({ how: 'success', does: view.does, request: view.request, ms: 0 }, view));
  // Each kind of ending meets the two plainest views, a list and a call. The other endings take the views in turn.
  const others = endings.flatMap((ending, index) => {
    const first = endings.findIndex(({ how }) => how === ending.how) === index;
    if (!thorough)
      return views
        .slice(-1)
        .filter(() => first)
        .map((view) => scene(ending, view));
    const turn = index % views.length;
    return (first ? views.slice(0, 2) : views.slice(turn, turn + 1)).map((view) => scene(ending, view));
  });
  // An interrupted handler often runs on, and leaves its caller behind only when it finishes.
  const late = endings
    .filter(({ options }) => options && thorough)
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
