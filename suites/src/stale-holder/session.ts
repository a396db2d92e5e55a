import { defineCheck, groupBy, type Part, part, type Survey } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { NO_PAIRS, pairsOf } from './pairs.js';
import { type Scene, stage } from './scene.js';
import { type Pair, viewsOf } from './views.js';

const PATIENCE_MS = 5000;
const VIEWS_TRIED = 4;

/** The verdict on one pair, when the victim sends the actor's session id. */
export async function onBorrowedSession(survey: Survey, pair: Pair): Promise<Part> {
  const { victim, actor } = pair;
  const { connection } = actor;
  const [own, theirs] = [victim.principal.endpoint, actor.principal.endpoint];
  // Over HTTP+SSE the session is a URL, which leaves no place for a credential that is in the URL too.
  const movable =
    connection.transport === 'sse' ? 'url' in own && 'url' in theirs && own.url === theirs.url : connection.session;
  if (!movable) return part.skip('the server hands out no session ids');

  const all = (await viewsOf(survey, pair)).filter(({ request }) => request.method !== 'initialize');
  const views = [...groupBy(all, ({ request }) => request.method).values()]
    .map(([first]) => first)
    .slice(0, VIEWS_TRIED);
  // Not its usual session, since a server may rightly end one that somebody else has tried to use.
  const lent = (await survey.spare(actor)).connection;
  const scenes = views.map(
    (view, index): Scene => ({
      view,
      story: [
        `${actor.name} opens a session, and uses it.`,
        `${victim.name} ${view.does}, with its own credentials and that session's id.`,
      ],
      when: "by sending that principal's session id",
      async play() {
        // Some servers bind a session to its caller only when it is first used.
        const steps = index === 0 ? [await lent.send(view.request, { patienceMs: PATIENCE_MS })] : [];
        const seen = await lent.send(view.request, { as: victim.principal, patienceMs: PATIENCE_MS });
        // Hanging up on a borrowed session is a refusal too.
        return { steps, seen: seen.fault === 'dropped' ? { ...seen, failure: undefined } : seen };
      },
    }),
  );
  return stage(survey, pair, scenes);
}

export const session = defineCheck({
  id: 'stale-holder/session',
  requirement: "Another principal's session id never lends that principal's view.",
  source: spec('basic/security_best_practices#session-hijacking', '2025-11-25'),
  fix: "Record who opened each session and refuse it to anyone else, and take rights from each request's own credential, never from the session.",
  nothingToTry: NO_PAIRS,
  async *run({ survey }) {
    for (const pair of pairsOf(survey).filter(({ leads, victim }) => leads && victim.admitted))
      yield await onBorrowedSession(survey, pair);
  },
});
