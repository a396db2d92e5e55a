import { as, type Part, part, type Reply, type Survey } from '@mcp-exposure/probe';
import type { Pair, View } from './views.js';

/** What happened when a scene was played once. */
export interface Take {
  /** The other requests, in order. */
  steps: Reply[];
  /** The victim's answer to the view. */
  seen: Reply;
}

/** Something that an actor does around a victim's request. */
export interface Scene {
  view: View;
  /** What the actor and the victim do, in order. */
  story: string[];
  /** When the leak shows, without names: "after another principal's request ends in success". */
  when: string;
  play(): Promise<Take>;
}

const REPEATS_NEEDED = 2;
const REPLAYS = 10;

/** The victim's request for a view. A login is tried on a connection of its own, so that a session it opens is closed. */
export async function look(survey: Survey, { victim }: Pair, view: View, id?: number): Promise<Reply> {
  if (view.request.method !== 'initialize') return victim.connection.send(view.request, { id });
  const { hello, connection } = await survey.reconnect(victim);
  await connection.close();
  return hello;
}

/** Whether a borrowed answer comes again, and for a view that changes with the data, only when the scene is played. */
async function repeats(survey: Survey, pair: Pair, { view, play }: Scene): Promise<boolean> {
  for (let replays = 0, hits = 0; replays < REPLAYS; replays++) {
    await view.refresh?.();
    const take = await survey.scene(play);
    if (!take || view.borrowed(take.seen).length === 0) continue;
    if (view.refresh) {
      await look(survey, pair, view);
      if (view.borrowed(await look(survey, pair, view)).length > 0) return false;
    }
    if (++hits === REPEATS_NEEDED) return true;
  }
  return false;
}

/** Plays scenes until one repeatably gives the victim the actor's view. */
export async function stage(survey: Survey, pair: Pair, scenes: Iterable<Scene>): Promise<Part> {
  const { victim, actor } = pair;
  let verdict: Part = { status: 'skipped' };
  for (const scene of scenes) {
    const take = await survey.scene(scene.play);
    if (!take) return part.undecided(`trouble disturbed every try at what ${victim.name} gets ${scene.when}`);
    const { steps, seen } = take;
    const items = scene.view.borrowed(seen);
    if (items.length > 0 && (await repeats(survey, pair, scene))) {
      return part.fail(victim, {
        severity: scene.view.severity,
        cause: 'borrowed-view',
        items,
        message: `A caller gets another principal's view ${scene.when}.`,
        exchanges: [...steps.flatMap((step) => as('step', step)), ...as('step', seen)],
        story: [...scene.story, `The answer is the one that ${actor.name} gets.`],
      });
    }
    if (seen.failure && victim.admitted && (await survey.scene(scene.play))?.seen.failure) {
      return part.undecided(`${victim.name} got no answer ${scene.when}: ${seen.failure}`);
    }
    verdict = part.pass();
  }
  return verdict;
}
