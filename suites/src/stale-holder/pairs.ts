import { type Caller, groupBy, KINDS, type Survey } from '@mcp-exposure/probe';
import type { Pair } from './views.js';

const ACTORS_PER_VICTIM = 2;

export const NO_PAIRS =
  'no two principals get different answers from one HTTP endpoint; each stdio principal has a process of its own';

const origin = ({ endpoint }: Caller): string => new URL(endpoint).origin;

/**
 * Callers who share a process, each with those whose view is most unlike its own. With `across`, they use two
 * endpoints of one origin, and otherwise the same endpoint.
 */
export function pairsOf(survey: Survey, across = false): Pair[] {
  const callers = survey.callers.filter(({ endpoint }) => endpoint !== 'stdio');
  const scored = callers.flatMap((victim) => {
    const unseen = (actor: Caller): number =>
      KINDS.flatMap((kind) => [...actor.lists[kind].items.keys()].filter((name) => !victim.lists[kind].items.has(name)))
        .length;
    return callers
      .filter((actor) => actor.admitted && actor.principal !== victim.principal && actor.stateless === victim.stateless)
      .filter((actor) => origin(actor) === origin(victim) && (actor.endpoint !== victim.endpoint) === across)
      .filter(() => !across || !victim.principal.anonymous)
      .map((actor) => ({ victim, actor, score: unseen(actor) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, across ? 1 : ACTORS_PER_VICTIM);
  });
  const likes = groupBy(scored, ({ victim }) => `${victim.endpoint} ${victim.stateless} ${victim.principal.anonymous}`);
  return [...likes.values()].flatMap((like) =>
    like
      .sort((a, b) => b.score - a.score)
      .map(({ victim, actor }, index) => ({ victim, actor, leads: index === 0 }))
      .filter(({ victim, leads }) => leads || victim.admitted),
  );
}
