import type { Visit } from '../filter/visit.js';
import { statusOf } from '../http/status.js';
import { isOutage, type RpcError } from '../protocol/errors.js';
import { errorResponse, type RpcResponse } from '../protocol/message.js';
import type { Credentials } from './credentials.js';
import { bearerChallenge, checkEarly, stepUp } from './early-checks.js';
import type { Guarded } from './guarded.js';
import { webTransportOf } from './internals.js';
import type { AuthInfo, Envelope, Extra, Transport } from './sdk.js';

/** As both SDKs answer a session id that they do not know. */
export const SESSION_NOT_FOUND = -32001;

type Admit = (credentials: Credentials, extra: () => Extra | undefined, meta?: unknown) => Promise<Visit>;

/** Transports hand `authInfo` on untouched, so a stand-in for it takes an admitted request to its messages. */
const arrivals = new WeakMap<object, { visit: Visit; extra: Extra }>();

/** The visit that a message was admitted with, if it came through the door, and its `extra` as the server is to get it. */
export function arrivalOf(given?: Extra): { visit?: Visit; extra?: Extra } {
  const arrival = given?.authInfo && arrivals.get(given.authInfo);
  if (!arrival) return { extra: given };
  const { authInfo: _, ...rest } = given;
  return { visit: arrival.visit, extra: Object.assign(arrival.extra, rest) };
}

/** The HTTP answer to a request without a caller, on another caller's session, or during an outage. */
export function turnAway(error: RpcError, authInfo?: AuthInfo): Response {
  const body = errorResponse(null, error);
  if (isOutage(Object(error.data).code)) return Response.json(body, { status: 503, headers: { 'retry-after': '1' } });
  if (error.code === SESSION_NOT_FOUND) return Response.json(body, { status: 404 });
  return Response.json(body, { status: 401, headers: { 'www-authenticate': bearerChallenge(authInfo) } });
}

/**
 * Admits each request of a Streamable HTTP transport before the transport reads it. That gives refusals their status,
 * and keeps a stranger from a session's stream, from ending it, and from taking over a request id.
 *
 * @returns The way to send a response, so that the door sees it.
 */
export function guardDoor(
  guarded: Guarded,
  transport: Transport,
  admit: Admit,
  send: Transport['send'],
): Transport['send'] {
  const http = webTransportOf(transport);
  let sent: Envelope | undefined;

  async function atDoor(
    request: Request,
    authInfo: AuthInfo | undefined,
    meta: unknown,
    enter: (visit: Visit, standIn: AuthInfo) => Promise<Response>,
  ): Promise<Response> {
    const extra = { request, ...(authInfo && { authInfo }) };
    let visit: Visit;
    try {
      visit = await admit({ headers: request.headers, authInfo }, () => extra, meta);
    } catch (error) {
      return turnAway(error as RpcError, authInfo);
    }
    const standIn = { ...authInfo } as AuthInfo;
    arrivals.set(standIn, { visit, extra });
    return enter(visit, standIn);
  }

  const handleRequest = http.handleRequest?.bind(http);
  if (handleRequest) {
    http.handleRequest = (request, { authInfo, parsedBody } = {}) =>
      atDoor(request, authInfo, undefined, async (visit, standIn) => {
        const challenge = await stepUp(guarded, visit, request, authInfo, parsedBody);
        return challenge ?? handleRequest(request, { authInfo: standIn, parsedBody });
      });
  }

  const handleMessage = http.handlePostMessage ? undefined : http.handleMessage?.bind(http);
  if (handleMessage) {
    http.handleMessage = async (message, { request, authInfo }) => {
      const response = await atDoor(request, authInfo, message.params?._meta, async (visit, standIn) => {
        const refusal = await checkEarly(guarded, visit, request, authInfo, message);
        return refusal ?? handleMessage(message, { request, authInfo: standIn });
      });
      // This transport closes itself only after an answer of its own.
      if (!response.ok) void guarded.server.close();
      // It gives an error its status only if the server fails at once, which no server behind a filter does.
      const status =
        sent?.error &&
        response.headers.get('content-type') === 'application/json' &&
        statusOf(sent as RpcResponse, true);
      return status && status !== 200 ? new Response(response.body, { status, headers: response.headers }) : response;
    };
  }
  return (response) => {
    if (handleMessage) sent = response;
    return send(response);
  };
}
