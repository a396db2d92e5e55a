import { setMaxListeners } from 'node:events';
import type { Principal } from '../policy/principal.js';
import {
  HEADER_MISMATCH,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  MISSING_CLIENT_CAPABILITY,
  Refusal,
  RpcError,
} from '../protocol/errors.js';
import { assertBatch, assertTame, idOf, parseJson, tooLarge } from '../protocol/message.js';
import { answer, peerOf, toProtocolError } from '../server/answer.js';
import type { Binding, RpcMessage, RpcRequest, RpcResponse } from '../server/binding.js';
import type { Runtime } from '../server/runtime.js';
import { watchSession } from '../server/subscriptions.js';
import type { Link } from '../server/turn.js';
import type { Session, Sessions } from '../state/sessions.js';
import type { Channel } from './channel.js';
import type { Reply } from './reply.js';

/** An authenticated HTTP request to one server's route. */
export interface Visit {
  binding: Binding;
  runtime: Runtime;
  sessions: Sessions;
  channel: Channel;
  reply: Reply;
  principal: Principal;
  reauthenticate: Link['reauthenticate'];
}

const SESSION_HEADER = 'mcp-session-id';
const SESSION_NOT_FOUND = -32001;

/** The errors that protocol 2026-07-28 gives a status of their own. */
const MODERN_STATUS = new Map([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [MISSING_CLIENT_CAPABILITY, 400],
]);

/** Streamable HTTP, with all that outlives a request kept in the store. */
export async function serveEndpoint(visit: Visit): Promise<void> {
  const { channel, reply } = visit;
  const { method, headers } = channel.head;
  let body: unknown;
  try {
    if (method !== 'POST') return await serveSession(visit);
    if (!/^application\/json\s*(;|$)/i.test(headers.get('content-type') ?? '')) {
      return reply.fail(415, new RpcError(INVALID_REQUEST, 'The Content-Type must be application/json'));
    }
    const bytes = await channel.body();
    if (!bytes) return reply.fail(413, tooLarge());
    body = parseJson(bytes);
    await post(visit, body);
  } catch (error) {
    if (channel.signal.aborted) return reply.end(400);
    reply.fail(statusOf(error), toProtocolError(error, visit.runtime), idOf(body));
  }
}

function statusOf(error: unknown): number {
  if (error instanceof RpcError) return error.code === SESSION_NOT_FOUND ? 404 : 400;
  return error instanceof Refusal ? 503 : 500;
}

async function post(visit: Visit, body: unknown): Promise<void> {
  const { binding, channel, reply, sessions, principal } = visit;
  const { headers } = channel.head;
  assertTame(body);
  if (Array.isArray(body)) {
    assertBatch(body, headers.get('mcp-protocol-version') ?? '2025-03-26');
    setMaxListeners(0, channel.signal);
  }
  const messages = [body].flat() as RpcMessage[];
  const modern = messages.map((message) => binding.classify(message, headers)).includes('modern');
  const opening = !modern && messages[0]?.method === 'initialize';
  const session = modern || opening ? undefined : await findSession(visit);

  const answers = await Promise.all(messages.map((message) => receive(visit, message, modern, session)));
  const responses = answers.filter((response) => response !== undefined);
  const [first] = responses;
  if (opening && first?.result) {
    reply.headers[SESSION_HEADER] = (await sessions.open(principal, peerOf(body as RpcRequest, false, {}))).id;
  }
  // A cancelled request gets a stream that ends without an answer.
  if (!first && messages.some(isRequest)) reply.open();
  if (!first) return reply.end(202);
  reply.end((modern && MODERN_STATUS.get(first.error?.code ?? 0)) || 200, Array.isArray(body) ? responses : first);
}

function isRequest(message: RpcMessage): message is RpcRequest {
  return message.id !== undefined && message.method !== undefined;
}

/** A cancellation or a client's answer may reach another replica than the request that it is about. */
async function receive(
  visit: Visit,
  message: RpcMessage,
  modern: boolean,
  session: Session | undefined,
): Promise<RpcResponse | undefined> {
  const { binding, runtime, channel } = visit;
  const { id, method, params, result } = message;
  if (!isRequest(message)) {
    const cancelled = method === 'notifications/cancelled' ? idOf({ id: params?.requestId }) : null;
    if (session && id !== undefined) await runtime.events.publish({ type: 'reply', session: session.id, id, result });
    if (session && cancelled !== null)
      await runtime.events.publish({ type: 'cancel', session: session.id, id: cancelled });
    return undefined;
  }
  if (!session) return answer(binding, runtime, message, modern, linkOf(visit, channel.signal));

  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const stop = await runtime.events.listen((event) => {
    if (event.type === 'cancel' && event.session === session.id && event.id === id) abort();
  });
  channel.signal.addEventListener('abort', abort);
  if (channel.signal.aborted) abort();
  return answer(binding, runtime, message, modern, linkOf(visit, controller.signal, session)).finally(stop);
}

function linkOf({ principal, reauthenticate, channel, reply }: Visit, signal: AbortSignal, session?: Session): Link {
  const send: Link['send'] = (message) => reply.send({ jsonrpc: '2.0', ...message });
  return { principal, reauthenticate, session, signal, headers: channel.head.headers, send };
}

/** A request may come without a session. It then has no subscriptions, and cannot be cancelled or asked anything. */
async function findSession({ channel, sessions, principal }: Visit): Promise<Session | undefined> {
  const id = channel.head.headers.get(SESSION_HEADER);
  if (id === null) return undefined;
  const session = await sessions.find(id, principal);
  if (!session) throw new RpcError(SESSION_NOT_FOUND, 'Session not found. Send initialize again.');
  return session;
}

/** GET opens a session's stream, and DELETE ends the session. */
async function serveSession(visit: Visit): Promise<void> {
  const { channel, reply, runtime } = visit;
  const { method } = channel.head;
  const session = method === 'GET' || method === 'DELETE' ? await findSession(visit) : undefined;
  if (!session) {
    reply.headers.allow = 'POST';
    return reply.fail(405, new RpcError(INVALID_REQUEST, 'Use POST. GET and DELETE need a session'));
  }
  if (method === 'GET') {
    await watchSession(runtime, { ...linkOf(visit, channel.signal), session }, reply.open);
  } else {
    await session.end();
    await runtime.events.publish({ type: 'hang-up', session: session.id });
  }
  reply.end(200);
}
