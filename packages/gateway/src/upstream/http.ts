import { setTimeout as sleep } from 'node:timers/promises';
import { stringifyExactly } from '@mcp-exposure/adapter/filter';
import type { Dispatcher } from 'undici';
import { messageOf } from '../config/problems.js';
import { discard, readEvents, readText } from './body.js';
import { brokeOff, UpstreamFailure, unreachable, unreadable } from './failures.js';
import { standardHeaders } from './headers.js';
import { adviceOn, type Network } from './network.js';
import { readMessage } from './reading.js';
import { type Route, SHORTEST_SECRET } from './route.js';
import { failureOf } from './statuses.js';
import { type Message, type Sending, type Transport, versionOf } from './transport.js';

type Response = Dispatcher.ResponseData;
type Fields = Record<string, string>;

const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E\w+UNREACH|UND_ERR_CONNECT_TIMEOUT)$|SSL|TLS|CERT|VERIFY/;
const END_WAIT_MS = 2000;

const isStream = ({ statusCode, headers }: Response): boolean =>
  statusCode === 200 && /^text\/event-stream/i.test(String(headers['content-type']));

/** Streamable HTTP. `resumed` is what an earlier handshake agreed, perhaps on another gateway. */
export function httpTransport(
  route: Route,
  network: Network,
  resumed: Pick<Transport, 'session' | 'version'>,
): Transport {
  let url = new URL(route.url as string);
  const dispatcher = network.to(url, route.tls);
  const secrets = (): string[] =>
    (transport.session?.length ?? 0) < SHORTEST_SECRET
      ? route.secrets
      : [...route.secrets, transport.session as string];

  async function send(method: string, own: Fields, signal: AbortSignal, body?: string, hops = 2): Promise<Response> {
    const headers: Fields = { ...route.headers, accept: 'application/json, text/event-stream', ...own };
    headers['accept-encoding'] = 'identity';
    if (transport.version) headers['mcp-protocol-version'] = transport.version;
    if (transport.session) headers['mcp-session-id'] = transport.session;
    const response = await dispatcher
      .request({ origin: url.origin, path: url.pathname + url.search, method, headers, body, signal })
      .catch((error: unknown) => {
        const detail = `${url.origin}: ${messageOf(error)}.${adviceOn(error)}`;
        throw NEVER_SENT.test(Object(error).code) ? unreachable(detail) : brokeOff(detail);
      });
    if (response.statusCode !== 307 && response.statusCode !== 308) return response;
    // Such as to the same path with a slash. The credential follows no redirect to another origin.
    const location = String(response.headers.location);
    const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    if (hops === 0 || next?.origin !== url.origin) return response;
    discard(response);
    url = next;
    return send(method, own, signal, body, hops - 1);
  }

  const post = (message: Message, signal: AbortSignal, mirrored?: Fields): Promise<Response> =>
    send(
      'POST',
      { 'content-type': 'application/json', ...standardHeaders(message), ...mirrored },
      signal,
      stringifyExactly({ jsonrpc: '2.0', ...message }),
    );

  /** An error that answers the request is returned, whatever its status. Anything else is thrown. */
  async function refusalIn(response: Response, request: Message): Promise<Message> {
    const answer = await readText(response)
      .then((text) => readMessage(text, secrets()))
      .catch(() => undefined);
    const failure = failureOf(response, answer, request, route, transport.session !== undefined);
    if (!failure) return answer as Message;
    transport.gone ||= failure.status === 404;
    throw failure;
  }

  /** A server may close a stream early, for its client to come back with the last event's id. */
  async function follow(first: Response, request: Message, { hear, signal }: Sending): Promise<Message> {
    for (let response = first; isStream(response); ) {
      const { answer, lastId, retryMs = 1000 } = await readEvents(response, secrets(), hear);
      if (answer) return answer;
      if (!lastId || versionOf(request)) break;
      await sleep(retryMs, undefined, { signal });
      response = await send('GET', { 'last-event-id': lastId }, signal);
      if (!isStream(response)) discard(response);
    }
    throw brokeOff('Its stream ended without an answer.');
  }

  const transport: Transport = {
    ...resumed,
    gone: false,
    async request(request, sending) {
      const response = await post(request, sending.signal, sending.mirrored);
      if (response.statusCode >= 300) return refusalIn(response, request);
      if (request.method === 'initialize') transport.session = [response.headers['mcp-session-id']].flat()[0];
      const answer = isStream(response)
        ? await follow(response, request, sending)
        : readMessage(await readText(response), secrets());
      if (answer.id !== request.id || answer.method) throw unreadable('it does not answer this request');
      return answer;
    },
    async send(message, signal) {
      const response = await post(message, signal);
      if (response.statusCode < 300) discard(response);
      else await refusalIn(response, message);
    },
    async stream({ hear, signal }, onOpen) {
      const response = await send('GET', { accept: 'text/event-stream' }, signal);
      if (!isStream(response)) {
        // A server without streams says so with any status, 404 among them.
        const passing = [401, 409, 429].includes(response.statusCode) || response.statusCode >= 502;
        if (passing) await refusalIn(response, { id: '' });
        else discard(response);
        return passing;
      }
      onOpen();
      await readEvents(response, secrets(), hear);
      return true;
    },
    async end() {
      if (!transport.session || transport.gone) return;
      transport.gone = true;
      await send('DELETE', {}, AbortSignal.timeout(END_WAIT_MS)).then(discard, (error: unknown) => {
        if (!(error instanceof UpstreamFailure)) throw error;
      });
    },
  };
  return transport;
}
