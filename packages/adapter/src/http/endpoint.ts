import { setMaxListeners } from 'node:events';
import type { Principal } from '../policy/principal.js';
import { INVALID_REQUEST, Refusal, RpcError } from '../protocol/errors.js';
import {
  assertBatch,
  assertTame,
  errorResponse,
  idOf,
  parseJson,
  type RpcMessage,
  type RpcRequest,
  type RpcResponse,
  tooLarge,
} from '../protocol/message.js';
import { peerOfHandshake } from '../protocol/peer.js';
import { CANCELLED, type Link, type Service, StatusError } from '../state/service.js';
import type { Session } from '../state/sessions.js';
import type { Channel, Fields } from './channel.js';
import type { Reply } from './reply.js';
import { statusOf } from './status.js';

/** An authenticated HTTP request to one server's route. */
export interface Visit {
  service: Service;
  channel: Channel;
  reply: Reply;
  principal: Principal;
  reauthenticate: Link['reauthenticate'];
  challenge: Link['challenge'];
}

const SESSION_HEADER = 'mcp-session-id';
const SESSION_NOT_FOUND = -32001;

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
    if (error instanceof StatusError) Object.assign(reply.headers, error.headers);
    reply.fail(failureStatus(error), visit.service.explain(error), idOf(body));
  }
}

function failureStatus(error: unknown): number {
  if (error instanceof StatusError) return error.status;
  if (error instanceof RpcError) return error.code === SESSION_NOT_FOUND ? 404 : 400;
  return error instanceof Refusal ? 503 : 500;
}

async function post(visit: Visit, body: unknown): Promise<void> {
  const { service, channel, reply, principal } = visit;
  const { headers } = channel.head;
  assertTame(body);
  if (Array.isArray(body)) {
    assertBatch(body, headers.get('mcp-protocol-version') ?? '2025-03-26');
    setMaxListeners(0, channel.signal);
  }
  const messages = [body].flat() as RpcMessage[];
  const modern = messages.map((message) => service.classify(message, headers)).includes('modern');
  const opening = !modern && messages[0]?.method === 'initialize';
  const session = modern || opening ? undefined : await findSession(visit);

  let extra: Fields | undefined;
  const link = linkOf(visit, session);
  link.remember ??= async (fields) => {
    extra = fields;
  };
  const answers = await Promise.all(
    messages.map((message) =>
      receive(service, message, modern, link).catch((error: unknown) => {
        // The rest of a batch may have run, so their answers must not be lost.
        if (!Array.isArray(body) || !isRequest(message)) throw error;
        return errorResponse(message.id, service.explain(error));
      }),
    ),
  );
  const responses = answers.filter((response) => response !== undefined);
  const [first] = responses;
  if (opening && first?.result) {
    const peer = peerOfHandshake(messages[0]?.params, first.result);
    reply.headers[SESSION_HEADER] = (await service.state.sessions.open(principal, peer, extra)).id;
  }
  // A cancelled request gets a stream that ends without an answer.
  if (!first && messages.some(isRequest)) reply.open();
  if (!first) return reply.end(202);
  // Other calls of a batch may have run, and a client repeats a request that got a 403 or a 503.
  if (Array.isArray(body)) return reply.end(200, responses);
  reply.end('www-authenticate' in reply.headers ? 403 : statusOf(first, modern), first);
}

function isRequest(message: RpcMessage): message is RpcRequest {
  return message.id !== undefined && message.method !== undefined;
}

/** A cancellation or a client's answer may reach another replica than the request that it is about. */
async function receive(
  service: Service,
  message: RpcMessage,
  modern: boolean,
  link: Link,
): Promise<RpcResponse | undefined> {
  const { session, signal } = link;
  const { events } = service.state;
  const { id, method, params, result, error } = message as RpcMessage & Pick<RpcResponse, 'error'>;
  if (!isRequest(message)) {
    const cancelled = method === 'notifications/cancelled' ? idOf({ id: params?.requestId }) : null;
    if (session && id !== undefined) await events.publish({ type: 'reply', session: session.id, id, result, error });
    if (session && cancelled !== null) await events.publish({ type: 'cancel', session: session.id, id: cancelled });
    if (method) await service.notified?.(message, link);
    return undefined;
  }
  if (!session) return service.answer(message, modern, link);

  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const stop = await events.listen((event) => {
    if (event.type === 'cancel' && event.session === session.id && event.id === id) controller.abort(CANCELLED);
  });
  signal.addEventListener('abort', abort);
  if (signal.aborted) abort();
  return service.answer(message, modern, { ...link, signal: controller.signal }).finally(stop);
}

function linkOf({ principal, reauthenticate, challenge, channel, reply }: Visit, session?: Session): Link {
  return {
    principal,
    reauthenticate,
    challenge,
    session,
    signal: channel.signal,
    headers: channel.head.headers,
    send: (message) => reply.send({ jsonrpc: '2.0', ...message }),
    drained: reply.drained,
    remember: session?.setExtra,
  };
}

/** A request may come without a session. It then has no subscriptions, and cannot be cancelled or asked anything. */
async function findSession({ channel, service, principal }: Visit): Promise<Session | undefined> {
  const id = channel.head.headers.get(SESSION_HEADER);
  if (id === null) return undefined;
  const session = await service.state.sessions.find(id, principal);
  if (session) return session;
  service.refused?.('session_not_found', principal);
  throw new RpcError(SESSION_NOT_FOUND, 'Session not found. Send initialize again.');
}

/** GET opens a session's stream, and DELETE ends the session. */
async function serveSession(visit: Visit): Promise<void> {
  const { channel, reply, service } = visit;
  const { method } = channel.head;
  const session = method === 'GET' || method === 'DELETE' ? await findSession(visit) : undefined;
  if (!session) {
    reply.headers.allow = 'POST';
    return reply.fail(405, new RpcError(INVALID_REQUEST, 'Use POST. GET and DELETE need a session'));
  }
  if (method === 'GET') {
    await service.watch({ ...linkOf(visit), session }, reply.open);
  } else {
    await session.end();
    await service.ended?.({ ...linkOf(visit), session });
    await service.state.events.publish({ type: 'hang-up', session: session.id });
  }
  reply.end(200);
}
