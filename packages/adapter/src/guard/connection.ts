import { createAudience, isHarmless, LIST_CHANGES } from '../filter/audience.js';
import type { Visit } from '../filter/visit.js';
import { authenticationRequired } from '../policy/identify.js';
import { ownerKey } from '../policy/principal.js';
import { internalError, METHOD_NOT_FOUND, Refusal, RpcError, toRpcError } from '../protocol/errors.js';
import { errorResponse, type Id } from '../protocol/message.js';
import type { Message } from '../protocol/methods.js';
import { type Credentials, credentialsOf } from './credentials.js';
import { arrivalOf, guardDoor, SESSION_NOT_FOUND } from './door.js';
import { type Guarded, visitOf } from './guarded.js';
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
  /** The client's requests that are under way, and whether each was cancelled. */
  const open = new Set<{ id?: Id; cancelled?: boolean }>();
  let owner: string | undefined;
  let latest = known;
  let following: Promise<(() => void) | undefined> | undefined;

  /** Rejects unless the credentials name a caller and, in a session, the one who opened it. */
  async function admit(credentials: Credentials, extra: () => Extra | undefined, meta?: unknown): Promise<Visit> {
    const principal = await rules
      .identify(credentials)
      .catch((error: Refusal) => refuse(error.code, toRpcError(error)));
    if (!principal) return refuse('authentication_required', authenticationRequired());
    if (owner !== undefined && owner !== ownerKey(principal)) {
      return refuse('foreign_session', new RpcError(SESSION_NOT_FOUND, 'Session not found'), principal);
    }
    return visitOf(guarded, principal, (request) => forward(request, extra()), meta);
  }

  function refuse(reason: string, error: RpcError, principal?: { id: string; siteId?: string }): never {
    filter.audit({ principalId: principal?.id, siteId: principal?.siteId, outcome: 'refused', reason });
    throw error;
  }

  function forward(request: Message, extra?: Extra): ReturnType<typeof relay.ask> {
    for (const { id, cancelled } of open) if (cancelled && id === request.id) return Promise.reject(new Abandoned());
    return relay.ask(request, extra);
  }

  const audience = createAudience(async () => {
    const principal = await rules.identify(credentialsOf(latest));
    const same = principal && (owner === undefined || owner === ownerKey(principal));
    return same ? visitOf(guarded, principal, (request) => relay.ask(request, latest)) : undefined;
  });

  async function announce(): Promise<void> {
    const capabilities = server.getCapabilities();
    const declared = LIST_CHANGES.filter((method) => capabilities[method.split('/')[1] as string]?.listChanged);
    for (const method of await audience.changedLists(declared)) await send({ jsonrpc: '2.0', method });
  }

  /** Starts telling the caller when a change of policy alters its lists. */
  function follow(): Promise<unknown> {
    const ignore = (): undefined => undefined;
    following ??= filter.state.events
      .listen(({ type }) => type === 'policy' && announce().catch(ignore))
      .then(
        (stop) =>
          announce().then(
            () => stop,
            () => stop,
          ),
        () => (following = undefined),
      );
    return following;
  }

  async function respond(request: Message, given?: Extra): Promise<Envelope> {
    const { visit: admitted, extra } = arrivalOf(given);
    const visit = admitted ?? (await admit(credentialsOf(extra), () => extra, request.params?._meta));
    latest = extra;
    const lasting = transport.sessionId !== undefined;
    if (lasting) owner ??= ownerKey(visit.principal);
    const result = await visit.handle(request);
    if (lasting || !admitted) await follow();
    return { result, jsonrpc: '2.0', id: request.id };
  }

  function receive(message: Envelope, given?: Extra): void {
    const { id, method } = message;
    if (method !== undefined && id !== undefined) serve(message, id, given);
    else if (method === 'notifications/cancelled') {
      for (const request of open) request.cancelled ||= request.id === message.params?.requestId;
      relay.cancel(message, arrivalOf(given).extra);
    } else if (method === undefined || filter.takes(method)) deliver(message, arrivalOf(given).extra);
  }

  function serve(message: Envelope, id: Id, given?: Extra): void {
    const request: { id: Id; cancelled?: boolean } = { id };
    open.add(request);
    respond(message as Message, given)
      .catch((error: unknown) =>
        error instanceof Abandoned ? undefined : (errorResponse(id, explain(error)) as Envelope),
      )
      .then((response) => (open.delete(request) && response && !request.cancelled ? reply(response) : undefined))
      .catch((error: Error) => server.onerror?.(error));
  }

  function explain(error: unknown): RpcError {
    if (error instanceof RpcError) return error;
    filter.log({ level: 'error', event: 'request_failed', message: 'A request failed.', error });
    return toRpcError(error instanceof Refusal ? error : internalError());
  }

  transport.send = async (message, options) => {
    const { id, method } = message;
    if (method === undefined) return relay.settle(message);
    const related = options?.relatedRequestId === undefined ? undefined : relay.clientIdOf(options.relatedRequestId);
    // What the server says while it answers the guard's own request is not for the client.
    if (related === null) {
      return void (
        id !== undefined && deliver(errorResponse(id, new RpcError(METHOD_NOT_FOUND, 'Method not found')) as Envelope)
      );
    }
    if (id === undefined && !isHarmless(method) && !(await audience.hears(message as Message))) return;
    return send(message, related === undefined ? options : { ...options, relatedRequestId: related });
  };
  transport.onclose = () => {
    relay.close();
    open.clear();
    void following?.then((stop) => stop?.());
    onclose?.();
  };
  const reply = guardDoor(guarded, transport, admit, send);
  // Both SDKs set `onmessage` and then start the transport, so nothing can arrive before this.
  transport.start = async () => {
    deliver = transport.onmessage ?? deliver;
    transport.onmessage = receive;
    await start();
    // Over stdio a 2026-07-28 client can listen before any request reaches the server.
    if (known || (modernVersionOf(server) && !transport.handleMessage)) await follow();
  };
}
