import { remember } from '../model/collections.js';
import { dig } from '../model/json.js';
import { answers, failed } from './channel.js';
import type { Connection, Reply, Send } from './connection.js';
import type { Traffic } from './traffic.js';

const MAX_RENEWALS = 50;
const MAX_TRIES = 4;
const MAX_STILLBORN = 3;
const SCATTERED_TRIES = 16;

const SCATTERED =
  'the server knows a session on some requests and not on others, as replicas without sticky sessions do: ' +
  'route each session to one replica, or share sessions between them';

/** Whether the server may be saying that it does not know the session. The spec says 404, and many say 400. */
const rejects = ({ status, response }: Reply): boolean =>
  (status === 404 || status === 400) && dig(response, 'error', 'code') !== -32601;

// The word only tells answers apart, and prompts a ping. What the ping gets decides.
const shapeOf = ({ status, response, request }: Reply): string =>
  JSON.stringify([
    status,
    dig(response, 'error', 'code'),
    answers(response, dig(request, 'id')),
    /session/i.test(JSON.stringify(response) ?? ''),
  ]);

const addressed = (shape: string): boolean => shape.endsWith('true,false]');

/**
 * A server may end a session at any time, and the client must then open another. A 404 may also be about a tool,
 * so pings tell which it is. A request that met an unknown session did not run, and is sent again.
 */
export function keepingSession(traffic: Traffic, connection: Connection, renew: () => Promise<boolean>): Send {
  const { send } = connection;
  /** By the shape of an answer, whether it was last found to be about the session. */
  const aboutSession = new Map<string, boolean>();
  const inquiries = new Map<string, Promise<boolean>>();
  const renewals = new Map<string, Promise<boolean>>();
  let served: string | undefined;
  let stillborn = 0;

  const scattered = (): boolean => traffic.notes.has('scattered-sessions');
  const noteScattered = (exchanges: Reply[]): void =>
    traffic.note('scattered-sessions', connection, SCATTERED, exchanges);

  async function ask(shape: string, reply: Reply): Promise<boolean> {
    const pings: Reply[] = [];
    // Two, since every other request may reach the replica that knows the session.
    for (let left = aboutSession.get(shape) === false ? 1 : 2; left > 0; left--) {
      pings.push(await send({ method: 'ping' }));
    }
    const lost = pings.filter(rejects);
    // Served after it was unknown: a session that has merely ended does not come back.
    const asked = [reply, ...pings];
    const firstLost = asked.findIndex((each) => lost.some((ping) => rejects(each) && shapeOf(ping) === shapeOf(each)));
    if (firstLost >= 0 && asked.findLastIndex(({ status }) => status === 200) > firstLost) noteScattered(asked);
    if (lost.length > 0 || !pings.some(({ fault }) => fault)) aboutSession.set(shape, lost.length > 0);
    return lost.length > 0;
  }

  async function isLost(session: string, reply: Reply, routine: boolean): Promise<boolean> {
    const shape = shapeOf(reply);
    const known = aboutSession.get(shape);
    if (known === false && (routine || addressed(shape))) return false;
    if (scattered() && (known || !addressed(shape))) return true;
    const key = `${session} ${shape}`;
    return remember(inquiries, key, () => ask(shape, reply).finally(() => inquiries.delete(key)));
  }

  async function replaced(session: string, reply: Reply): Promise<boolean> {
    const done = await remember(renewals, session, async () => {
      stillborn = served === session ? 0 : stillborn + 1;
      if (stillborn > 1) noteScattered([reply]);
      return stillborn < MAX_STILLBORN && renewals.size < MAX_RENEWALS && renew();
    });
    // The handshake may have met trouble, so a later request tries again.
    if (!done) renewals.delete(session);
    return done;
  }

  return async (request, options = {}) => {
    const foreign = options.as || request.headers?.['mcp-session-id'] !== undefined;
    if (foreign || options.renew === false || request.method === 'initialize') return send(request, options);
    for (let tries = 1; ; tries++) {
      const { session } = connection;
      const reply = await send(request, options);
      if (session && !rejects(reply)) served = session;
      if (!session || !rejects(reply) || !(await isLost(session, reply, Boolean(request.write)))) return reply;
      // Among replicas the session is still there, and the next try may reach it.
      const round = scattered() ? SCATTERED_TRIES : 1;
      const again = tries % round > 0 || (tries < round * MAX_TRIES && (await replaced(session, reply)));
      if (!again)
        return { ...reply, ...failed('session', scattered() ? SCATTERED : 'the server keeps losing the session') };
      // The handshake that renewed the session has sent this itself.
      if (options.id === null && connection.session !== session) return reply;
    }
  };
}
