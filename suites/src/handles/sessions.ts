import {
  as,
  type Caller,
  type Connection,
  defineCheck,
  type Reply,
  type Survey,
  succeeded,
  unimplemented,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { type Leak, lend } from './lend.js';
import { type Holder, holding } from './strangers.js';
import { ambiguous, type Take } from './take.js';

const MIN_PATIENCE_MS = 1500;
const PING = { method: 'ping' };

const leak = (verb: string, stranger: Caller, message: string, ...exchanges: Reply[]): Leak => ({
  stranger,
  cause: `session-${verb.toLowerCase()}${stranger.principal.anonymous ? '-anonymous' : ''}`,
  // A session may also just expire.
  circumstantial: verb === 'DELETE',
  severity: verb === 'DELETE' ? 'execution' : 'content',
  items: [verb],
  message: `${message}, with ${stranger.principal.anonymous ? 'no' : 'its own'} credential.`,
  exchanges: exchanges.flatMap((exchange, index) => as(index === 0 ? 'hidden' : 'step', exchange)),
});

/** Whether a GET was taken. Many servers hold a stream's headers back until they have something to say. */
const isOpen = ({ status, headers, fault }: Reply): boolean =>
  fault === 'timeout' || (status === 200 && /event-stream/i.test(`${headers?.['content-type']}`));

async function opens({ ask, spoil }: Take, lent: Connection, { owner }: Holder, stranger: Caller): Promise<Leak[]> {
  const patienceMs = MIN_PATIENCE_MS + 10 * owner.hello.ms;
  const options = { as: stranger.principal, keepOpen: true, patienceMs };
  const borrowed = await ask(lent, { method: 'GET' }, options);
  if (!isOpen(borrowed)) return [];
  // A server that opens a stream for any id has not looked the session up.
  const invented = await ask(lent, { method: 'GET', headers: { 'mcp-session-id': crypto.randomUUID() } }, options);
  if (isOpen(invented)) return [];
  // Silence tells only on a server that is quick to refuse.
  if (borrowed.fault && invented.ms > patienceMs / 2) spoil(borrowed);
  const message = "A caller opens the event stream of another's session";
  return [{ ...leak('GET', stranger, message, borrowed, invented), circumstantial: borrowed.fault !== undefined }];
}

// Whose view a caller who can log in gets on a borrowed session is for `stale-holder/session`.
async function posts({ ask }: Take, lent: Connection, stranger: Caller): Promise<Leak[]> {
  if (stranger.admitted) return [];
  const borrowed = await ask(lent, { method: 'tools/list' }, { as: stranger.principal });
  return succeeded(borrowed) ? [leak('POST', stranger, "A caller is served on another's session", borrowed)] : [];
}

async function borrow(survey: Survey, holder: Holder, take: Take): Promise<Leak[]> {
  const { ask, spoil } = take;
  const { owner, strangers } = holder;
  async function open(): Promise<Connection> {
    const { connection, admitted, hello } = await survey.reconnect(owner);
    return admitted ? connection : spoil(hello);
  }
  const leaks: Leak[] = [];
  let lent = await open();
  // DELETE goes first: a server may rightly end a session that a stranger has tried, which is not a DELETE's doing.
  for (const stranger of strangers) {
    const deleted = await ask(lent, { method: 'DELETE' }, { as: stranger.principal });
    const after = await ask(lent, PING, { renew: false });
    if (succeeded(after) || unimplemented(after)) continue;
    lent = await open();
    if ((deleted.status ?? 500) >= 300 || ambiguous(deleted)) continue;
    const control = await ask(lent, PING, { renew: false });
    if (!succeeded(control) && !unimplemented(control)) spoil(control);
    leaks.push(leak('DELETE', stranger, "A caller ends another's session", deleted, after));
  }
  for (const stranger of strangers)
    leaks.push(...(await posts(take, lent, stranger)), ...(await opens(take, lent, holder, stranger)));
  await lent.close();
  return leaks;
}

export const sessions = defineCheck({
  id: 'handles/sessions',
  requirement: 'A session id works only with the credential that opened the session, on GET and DELETE as on POST.',
  source: spec('basic/security_best_practices#session-hijacking', '2025-11-25'),
  fix: 'Authenticate every HTTP method, store the caller with the session, and look sessions up by both.',
  nothingToTry: 'the server hands out no session ids to callers with different credentials',
  async *run({ survey }) {
    for await (const [holder] of holding(survey, ({ connection }) => connection.session)) {
      yield* await lend(survey, holder, (take) => borrow(survey, holder, take));
    }
  },
});
