import { AsyncLocalStorage } from 'node:async_hooks';
import { authenticationRequired } from '../policy/identify.js';
import { ownerKey } from '../policy/principal.js';
import { RpcError } from '../protocol/errors.js';
import { createAudience } from './audience.js';
import type { EarlyChecks } from './early-checks.js';
import { credentialsOf, type Exchange, openExchange } from './exchange.js';
import type { Credentials } from './rules.js';
import type { Guarded, RequestContext, Transport } from './sdk.js';

/** A guarded server's link to one transport. */
export interface Connection {
  /** Rejects unless the request is authenticated and, in a session, comes from the caller who opened it. */
  admit(context: RequestContext): Promise<Exchange>;
}

/** The exchange that was admitted as an HTTP request came in, so that dispatch does not authenticate it again. */
const arrivals = new AsyncLocalStorage<{ transport: Transport; exchange: Exchange }>();

const NO_CREDENTIALS = authenticationRequired();
/** As both SDKs answer a session id that they do not know. */
const NO_SESSION = new RpcError(-32001, 'Session not found');

/** The HTTP answer to a request without a caller, or on another caller's session. */
export function turnAway({ code, message, data }: RpcError = NO_CREDENTIALS): Response {
  const init = code === NO_SESSION.code ? { status: 404 } : { status: 401, headers: { 'www-authenticate': 'Bearer' } };
  return Response.json({ jsonrpc: '2.0', error: { code, message, data }, id: null }, init);
}

/** Guards each transport that the server connects to. Returns a way to get the current connection. */
export function watchConnections(guarded: Guarded, early: EarlyChecks): () => Connection {
  const { server } = guarded.mcp;
  const connections = new WeakMap<Transport, Connection>();
  const connect = server.connect.bind(server);
  server.connect = (transport) => {
    connections.set(transport, guardTransport(guarded, transport, early));
    return connect(transport);
  };

  function current(): Connection {
    const connection = server.transport && connections.get(server.transport);
    return connection ?? { admit: () => Promise.reject(NO_CREDENTIALS) };
  }
  early.admitWith((context) => current().admit(context));
  return current;
}

function guardTransport(guarded: Guarded, transport: Transport, early: EarlyChecks): Connection {
  const http = transport._webStandardTransport ?? transport;
  const handleRequest = http.handleRequest?.bind(http);
  const handleMessage = http._classification ? http.handleMessage?.bind(http) : undefined;
  const overHttp = Boolean(handleRequest ?? handleMessage);
  let owner: string | undefined;
  let latest: Credentials = { headers: new Headers() };

  const audience = createAudience(
    guarded,
    () => latest,
    (method) => send({ jsonrpc: '2.0', method }),
  );
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    const verdict = audience.mayHear(message);
    return verdict ? verdict.then((may) => (may ? send(message, options) : undefined)) : send(message, options);
  };
  const onclose = transport.onclose;
  transport.onclose = () => {
    audience.leave();
    onclose?.();
  };
  // Over stdio a 2026-07-28 client can listen before any request reaches the server.
  if (!overHttp && transport.sessionId === undefined) void audience.follow();

  async function authenticate(credentials: Credentials): Promise<Exchange | RpcError> {
    const exchange = await openExchange(guarded, credentials);
    if (!exchange) return NO_CREDENTIALS;
    return owner === undefined || owner === ownerKey(exchange.principal) ? exchange : NO_SESSION;
  }

  // Refusing here also keeps a stranger from a session's stream, from ending it, and from taking over a request id.
  async function atDoor(credentials: Credentials, enter: (exchange: Exchange) => Promise<Response>): Promise<Response> {
    const exchange = await authenticate(credentials);
    if (exchange instanceof RpcError) return turnAway(exchange);
    return arrivals.run({ transport, exchange }, enter, exchange);
  }
  if (handleRequest) {
    http.handleRequest = (request, options) =>
      atDoor({ headers: request.headers, authInfo: options?.authInfo }, () => handleRequest(request, options));
  }
  if (handleMessage) {
    http.handleMessage = async (message, extra) => {
      const response = await atDoor(
        { headers: extra.request.headers, authInfo: extra.authInfo },
        async (exchange) => (await early.run(exchange, message, extra.request)) ?? handleMessage(message, extra),
      );
      // This transport closes itself only after an answer of its own.
      if (!response.ok) void guarded.mcp.server.close();
      return response;
    };
  }

  return {
    async admit(context) {
      const arrival = arrivals.getStore();
      const exchange = arrival?.transport === transport ? arrival.exchange : await authenticate(credentialsOf(context));
      if (exchange instanceof RpcError) throw exchange;
      latest = exchange.credentials;
      if (transport.sessionId !== undefined) owner ??= ownerKey(exchange.principal);
      if (!overHttp || transport.sessionId !== undefined) await audience.follow();
      return exchange;
    },
  };
}
