import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Visit } from '../filter/visit.js';
import { nodeChannel } from '../http/channel.js';
import { statusOf } from '../http/status.js';
import { isOutage, RpcError } from '../protocol/errors.js';
import { errorResponse, parseJson, type RpcResponse, tooLarge } from '../protocol/message.js';
import { bearerChallenge, checkEarly, mayFallShort, peek, stepUp } from './early-checks.js';
import type { Guarded } from './guarded.js';
import type { AuthInfo, Envelope, Extra, Transport } from './sdk.js';

/** As both SDKs answer a session id that they do not know. */
export const SESSION_NOT_FOUND = -32001;

/** Transports hand `authInfo` on untouched, so a stand-in for it takes an admitted request to its messages. */
const arrivals = new WeakMap<object, { visit: Visit; extra: Extra }>();

/** The visit that a message was admitted with, if it came through the door, and its `extra` as the server is to get it. */
export function arrivalOf(given?: Extra): { visit?: Visit; extra?: Extra } {
  const arrival = given?.authInfo && arrivals.get(given.authInfo);
  if (!arrival) return { extra: given };
  const { authInfo: _, ...rest } = given;
  return { visit: arrival.visit, extra: Object.assign(arrival.extra, rest) };
}

/** The HTTP answer to a request that is refused before any server sees it. */
export function turnAway(error: RpcError, authInfo?: AuthInfo): Response {
  const { code } = Object(error.data);
  const answer = (status: number, headers = {}): Response =>
    Response.json(errorResponse(null, error), { status, headers });
  if (code === 'authentication_required') return answer(401, { 'www-authenticate': bearerChallenge(authInfo) });
  if (isOutage(code)) return answer(503);
  return answer(code === 'too_many_streams' ? 429 : error.code === SESSION_NOT_FOUND ? 404 : 400);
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
  admit: (extra: Extra, meta?: unknown) => Promise<Visit>,
  send: Transport['send'],
): Transport['send'] {
  const handleRequest = transport.handleRequest?.bind(transport);
  const handleMessage = transport.handlePostMessage ? undefined : transport.handleMessage?.bind(transport);
  let sent: Envelope | undefined;

  /** Gives the refusal, or the stand-in to enter with. */
  async function knock(
    extra: Extra,
    check: (visit: Visit) => Promise<Response | undefined>,
    meta?: unknown,
  ): Promise<Response | { standIn: AuthInfo }> {
    try {
      const visit = await admit(extra, meta);
      const standIn = { ...extra.authInfo } as AuthInfo;
      arrivals.set(standIn, { visit, extra });
      return (await check(visit)) ?? { standIn };
    } catch (error) {
      if (error instanceof RpcError) return turnAway(error, extra.authInfo);
      throw error;
    }
  }

  async function overWeb(
    request: Request,
    { authInfo, parsedBody }: Extra & { parsedBody?: unknown } = {},
  ): Promise<unknown> {
    const extra = { request, requestInfo: { headers: Object.fromEntries(request.headers) }, authInfo };
    const entry = await knock(extra, async (visit) =>
      mayFallShort(guarded, visit, request)
        ? stepUp(guarded, visit, parsedBody ?? (await peek(request)), authInfo)
        : undefined,
    );
    return 'standIn' in entry ? handleRequest?.(request, { authInfo: entry.standIn, parsedBody }) : entry;
  }

  async function overNode(
    request: IncomingMessage & { auth?: AuthInfo },
    response: ServerResponse,
    given?: unknown,
  ): Promise<unknown> {
    const { auth: authInfo, headers } = request;
    let body = given;
    const entry = await knock(
      { requestInfo: { headers: headers as Record<string, string> }, authInfo },
      async (visit) => {
        if (!mayFallShort(guarded, visit, request)) return undefined;
        body ??= parseJson((await nodeChannel(request, response).body()) ?? (await Promise.reject(tooLarge())));
        return stepUp(guarded, visit, body, authInfo);
      },
    );
    if (!('standIn' in entry))
      return response.writeHead(entry.status, [...entry.headers].flat()).end(await entry.text());
    request.auth = entry.standIn;
    const handling = handleRequest?.(request, response, body);
    request.auth = authInfo;
    return handling;
  }

  if (handleRequest) {
    transport.handleRequest = (request, second, body) =>
      'socket' in request && 'writeHead' in Object(second)
        ? overNode(request, second as ServerResponse, body)
        : overWeb(request as Request, second as Extra);
  }
  if (handleMessage) {
    transport.handleMessage = async (message, { request, authInfo }) => {
      const check = (visit: Visit): Promise<Response | undefined> =>
        checkEarly(guarded, visit, request, authInfo, message);
      const entry = await knock({ request, authInfo }, check, message.params?._meta);
      if (!('standIn' in entry)) {
        // This transport closes itself only after an answer of its own.
        void guarded.server.close();
        return entry;
      }
      const response = await handleMessage(message, { request, authInfo: entry.standIn });
      // It gives an error its status only if the server fails at once, which no server behind a filter does.
      const streamed = response.headers.get('content-type') === 'text/event-stream';
      const status = sent?.error && !streamed ? statusOf(sent as RpcResponse, true) : 200;
      return status === 200 ? response : new Response(response.body, { status, headers: response.headers });
    };
  }
  return (response) => {
    if (handleMessage) sent = response;
    return send(response);
  };
}
