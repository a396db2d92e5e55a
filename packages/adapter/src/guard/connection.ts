import { isHarmless } from '../filter/audience.js';
import type { Visit } from '../filter/visit.js';
import { authenticationRequired } from '../policy/identify.js';
import { ownerKey, type Principal } from '../policy/principal.js';
import { internalError, methodNotFound, Refusal, RpcError, toRpcError } from '../protocol/errors.js';
import { errorResponse, type Id } from '../protocol/message.js';
import type { Json, Message } from '../protocol/methods.js';
import { credentialsOf } from './credentials.js';
import { arrivalOf, guardDoor, SESSION_NOT_FOUND } from './door.js';
import { type Guarded, visitOf } from './guarded.js';
import { createNotifier } from './notifier.js';
import { Abandoned, createRelay } from './relay.js';
import { type Envelope, type Extra, modernVersionOf, type Transport } from './sdk.js';

/**
 * Stands between a transport and the server that is about to connect to it. Requests go through the filter, and the
 * server's notifications reach only a caller who may hear them.
 *
 * @param known - The credentials of a connection that no request will come on.
 */
export function guardConnection(guarded: Guarded, transport: Transport, known?: Extra): void {
  const { server, rules } = guarded;
  const { filter } = rules;
  const [start, send, onclose] = [transport.start.bind(transport), transport.send.bind(transport), transport.onclose];
  let deliver: NonNullable<Transport['onmessage']> = () => undefined;
  const relay = createRelay((message, extra) => deliver(message, extra));
  /** The client's requests that are under way. */
  const open = new Set<{ id: Id; cancelled?: boolean }>();
  let owner: string | undefined;
  let latest = known;

  /** Rejects unless the request names a caller and, in a session, the one who opened it. */
  async function admit(extra?: Extra, meta?: unknown): Promise<Visit> {
    const principal = await rules.identify(credentialsOf(extra)).catch((error: Refusal) => refuse(toRpcError(error)));
    if (!principal) return refuse(authenticationRequired());
    if (!owns(principal)) return refuse(new RpcError(SESSION_NOT_FOUND, 'Session not found'), principal);
    latest = extra;
    return visitOf(guarded, principal, (request) => forward(request, extra), meta);
  }

  function owns(principal: Principal): boolean {
    return owner === undefined || owner === ownerKey(principal);
  }

  function refuse(error: RpcError, principal?: Principal): never {
    const reason = Object(error.data).code ?? 'session_not_found';
    filter.audit({ principalId: principal?.id, siteId: principal?.siteId, outcome: 'refused', reason });
    throw error;
  }

  /** A caller who cancelled while the gates were deciding must not have anything run. */
  function forward(request: Message, extra?: Extra): Promise<Json> {
    for (const { id, cancelled } of open) if (cancelled && id === request.id) return Promise.reject(new Abandoned());
    return relay.ask(request, extra);
  }

  async function visitAgain(): Promise<Visit | undefined> {
    const extra = latest;
    const principal = await rules.identify(credentialsOf(extra));
    return principal && owns(principal) ? visitOf(guarded, principal, (own) => relay.ask(own, extra)) : undefined;
  }
  const notifier = createNotifier(guarded, visitAgain, (method) => send({ jsonrpc: '2.0', method }), relay.asking);

  async function answer(request: Message, given?: Extra): Promise<Json> {
    const { visit: admitted, extra } = arrivalOf(given);
    const visit = admitted ?? (await admit(extra, request.params?._meta));
    const inSession = transport.sessionId !== undefined;
    if (inSession) owner ??= ownerKey(visit.principal);
    const result = await visit.handle(request);
    if (inSession || !admitted) await notifier.follow();
    return result;
  }

  async function serve(message: Message, id: Id, given?: Extra): Promise<void> {
    const request: { id: Id; cancelled?: boolean } = { id };
    open.add(request);
    const response = await answer(message, given).then(
      (result) => ({ result, jsonrpc: '2.0', id }),
      (error: unknown) => (error instanceof Abandoned ? undefined : (errorResponse(id, explain(error)) as Envelope)),
    );
    if (open.delete(request) && response && !request.cancelled) await reply(response);
  }

  function explain(error: unknown): RpcError {
    if (error instanceof RpcError) return error;
    filter.log({ level: 'error', event: 'request_failed', message: 'A request failed.', error });
    return toRpcError(error instanceof Refusal ? error : internalError());
  }

  function receive(message: Envelope, given?: Extra): void {
    const { id, method } = message;
    if (method !== undefined && id !== undefined) {
      serve(message as Message, id, given).catch((error: Error) => server.onerror?.(error));
    } else if (method === 'notifications/cancelled') {
      for (const request of open) request.cancelled ||= request.id === message.params?.requestId;
      relay.cancel(message, arrivalOf(given).extra);
    } else if (method === undefined || filter.takes(method)) deliver(message, arrivalOf(given).extra);
  }

  transport.send = async (message, options) => {
    const { id, method } = message;
    if (method === undefined) return relay.settle(message);
    const related = options?.relatedRequestId === undefined ? undefined : relay.clientIdOf(options.relatedRequestId);
    if (related === null) {
      // What the server says or asks while it answers the guard's own request is not for the client.
      if (id !== undefined) deliver(errorResponse(id, methodNotFound()) as Envelope);
      return;
    }
    const pass = (): Promise<void> =>
      send(message, related === undefined ? options : { ...options, relatedRequestId: related });
    return id !== undefined || isHarmless(method) ? pass() : notifier.pass(message as Message, pass);
  };
  transport.onclose = () => {
    relay.close();
    notifier.close();
    open.clear();
    onclose?.();
  };
  const reply = guardDoor(guarded, transport, admit, send);
  // Both SDKs set `onmessage` and then start the transport, so nothing can arrive before this.
  transport.start = async () => {
    deliver = transport.onmessage ?? deliver;
    transport.onmessage = receive;
    await start();
    // Over stdio a 2026-07-28 client can listen before any request reaches the server.
    if (known || (modernVersionOf(server) && !transport.handleMessage)) await notifier.follow();
  };
}
