import { as, type Caller, defineCheck, type McpRequest, type Reply, type Survey } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { callsOf, withParams } from './calls.js';
import { type Leak, lend } from './lend.js';
import { type Holder, holding } from './strangers.js';
import type { Take } from './take.js';

const MIN_WINDOW_MS = 100;

/** A request whose answer comes on a stream with event ids. */
async function resumable(survey: Survey, owner: Caller): Promise<McpRequest | undefined> {
  if (owner.stateless) return undefined;
  const call = (await callsOf(survey, owner)).find(({ reply }) => reply.eventId !== undefined);
  return (
    call?.request ?? (owner.lists.tool.pages[0]?.reply.eventId === undefined ? undefined : { method: 'tools/list' })
  );
}

async function resume({ owner, strangers }: Holder, request: McpRequest, take: Take): Promise<Leak[] | string> {
  const { ask, marker } = take;
  // Two requests: where a stream has only its answer, a store that runs on into later streams still shows.
  const ids = [marker(), marker()];
  const sent: Reply[] = [];
  for (const id of ids) {
    sent.push(
      await ask(owner.connection, withParams(request, { _meta: { progressToken: id } }), { id, follow: false }),
    );
  }
  const { eventId } = sent[0] ?? {};
  if (eventId === undefined) return 'the server gives its events no ids';

  const again = { method: 'GET', headers: { 'last-event-id': eventId } };
  const interrupt = { by: 'drop', afterMs: MIN_WINDOW_MS + 4 * Math.min(...sent.map(({ ms }) => ms)) } as const;
  const replays = ({ notifications }: Reply): boolean =>
    ids.some((id) => JSON.stringify(notifications)?.includes(`${id}`));
  const leaks: Leak[] = [];
  for (const stranger of strangers) {
    const { session } = owner.connection;
    const ways = [
      ...(session ? [{ on: owner.connection, cause: 'borrowed-session', where: "that caller's session" }] : []),
      ...(stranger.admitted || !session
        ? [{ on: stranger.connection, cause: 'own-session', where: 'its own session' }]
        : []),
    ];
    for (const { on, cause, where } of ways) {
      const reply = await ask(on, again, { as: stranger.principal, interrupt });
      if (!replays(reply)) continue;
      const message = `A caller is replayed another's answers, by sending a Last-Event-ID on ${where}.`;
      const exchanges = [...as('step', sent[0]), ...as('hidden', reply)];
      leaks.push({
        stranger,
        cause: `replay-${cause}`,
        severity: 'content',
        items: ['Last-Event-ID'],
        message,
        exchanges,
      });
    }
  }
  // The owner goes last, since a server may forget what it has replayed.
  if (leaks.length > 0 || replays(await ask(owner.connection, again, { interrupt }))) return leaks;
  return 'the server does not replay events, even to their owner';
}

export const replay = defineCheck({
  id: 'handles/replay',
  requirement: "A Last-Event-ID replays nothing of another caller's, on any session.",
  source: spec('basic/transports#resumability-and-redelivery', '2025-11-25'),
  fix: 'Store the caller with each stream in the event store, and replay a stream only to that caller.',
  nothingToTry: 'the server gives its events no ids',
  async *run({ survey }) {
    for await (const [holder, request] of holding(survey, (owner) => resumable(survey, owner))) {
      yield* await lend(survey, holder, (take) => resume(holder, request, take));
    }
  },
});
