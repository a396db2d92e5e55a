import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { JsonObject } from '../model/json.js';
import type { Principal } from '../model/plan.js';
import type { Exchange } from '../model/result.js';
import { type Answer, type Channel, type Fault, type Frame, type Listener, MAX_NOTIFICATIONS } from './channel.js';
import { headerRecorder } from './headers.js';
import { exchange } from './http.js';
import { compose, headersFor, type McpRequest, STATELESS, subjectOf } from './message.js';
import { sseChannel } from './sse.js';
import { stdioChannel } from './stdio.js';
import { streamableChannel } from './streamable.js';
import type { Traffic } from './traffic.js';

/** An exchange, with how long it took and the kind of its failure. */
export interface Reply extends Exchange {
  ms: number;
  fault?: Fault;
}

/** Unusual ways to send a request. */
export interface SendOptions {
  id?: number | string;
  /** Uses this principal's credentials on this connection's session. */
  as?: Principal;
  /** Waits only this long, and takes silence as an outcome and not as a broken server. */
  patienceMs?: number;
  /** Ends the request early, by cancelling it or by dropping its connection. */
  interrupt?: { by: 'cancel' | 'drop'; afterMs: number };
  /** Keeps a `subscriptions/listen` stream open after its acknowledgement. */
  keepOpen?: boolean;
}

/** One principal's line to a server, in one protocol version. */
export interface Connection {
  readonly principal: Principal;
  readonly transport: Exchange['transport'];
  protocol: string;
  session?: string;
  /** Whether an HTTP error has come since this was last cleared. It may mean that the login has lapsed. */
  doubtful: boolean;
  /** Every notification so far. */
  readonly heard: JsonObject[];
  /** Makes the server's going away, or printing junk, count against the run. */
  makeVital(): void;
  send(request: McpRequest, options?: SendOptions): Promise<Reply>;
  notify(request: McpRequest): Promise<void>;
  /** Starts hearing notifications that belong to no request. `filter` is what the stateless era subscribes to. */
  listen(filter: JsonObject): Promise<void>;
  close(): Promise<void>;
}

const CLOSE_MS = 3000;
const STREAM_OPEN_MS = 500;
const CANCEL_SETTLE_MS = 5;

/** What tells one server from another: the URL without its query, which may hold a credential. */
export function endpointOf({ endpoint }: Principal): string {
  return 'url' in endpoint ? endpoint.url.replace(/[?#].*/s, '') : 'stdio';
}

function openChannel({ endpoint }: Principal, sse: boolean, limit: number, listener: Listener): Channel {
  if ('command' in endpoint) return stdioChannel(endpoint, limit, listener);
  return (sse ? sseChannel : streamableChannel)(endpoint, limit, listener);
}

export function connect(traffic: Traffic, principal: Principal, protocol: string, sse = false): Connection {
  const { limits } = traffic;
  const channel = openChannel(principal, sse, limits.answerBytes, {
    trouble: (reason) => troubles.add(reason),
    message(message) {
      if ('id' in message) void answerServer(message).catch(() => {});
      else if (connection.heard.length < MAX_NOTIFICATIONS) connection.heard.push(message);
    },
  });
  const { transport } = channel;
  const place = transport === 'stdio' ? `${principal.name} ${protocol}` : endpointOf(principal);
  // Where all answers share a stream, a notification can be tied to its request only if that request is alone.
  const turn = pLimit(transport === 'http' ? Number.POSITIVE_INFINITY : 1);
  const recorded = headerRecorder();
  const lifetime = new AbortController();
  const streams: AbortController[] = [];
  let troubles = new Set<string>();
  let greeting: Promise<unknown> | undefined;
  let closing: Promise<void> | undefined;
  let lastId = 0;

  const post = (message: JsonObject, request: McpRequest): Promise<Answer> =>
    channel.send({
      text: JSON.stringify(message),
      headers: headersFor(request, connection.protocol, connection.session),
      signal: AbortSignal.timeout(Math.min(limits.requestMs, CLOSE_MS)),
    });

  function answerServer({ id, method }: JsonObject): Promise<Answer> {
    const outcome = method === 'ping' ? { result: {} } : { error: { code: -32601, message: 'Method not found' } };
    return post({ jsonrpc: '2.0', id, ...outcome }, { method: String(method) });
  }

  async function cancel(requestId: unknown, abort: AbortController): Promise<void> {
    // In the stateless era, closing the stream is the cancellation.
    if (transport !== 'http' || connection.protocol !== STATELESS) {
      const request = { method: 'notifications/cancelled', params: { requestId } };
      await post(compose(request, connection.protocol), request);
      await sleep(CANCEL_SETTLE_MS);
    }
    abort.abort();
  }

  async function deliver(frame: Frame, abort: AbortController, options: SendOptions): Promise<Answer> {
    const { interrupt, keepOpen } = options;
    const pending = channel.send(frame);
    if (interrupt && !(await Promise.race([pending, sleep(interrupt.afterMs)]))) {
      if (interrupt.by === 'cancel') await cancel(frame.id, abort);
      else abort.abort();
    }
    const answer = await pending;
    if (frame.subscription && keepOpen) streams.push(abort);
    else if (frame.subscription) await cancel(frame.id, abort);
    return answer;
  }

  async function send(request: McpRequest, options: SendOptions = {}): Promise<Reply> {
    const { id = ++lastId, as = principal, patienceMs } = options;
    const { method } = request;
    const message = compose(request, connection.protocol, id);
    const text = request.write?.(message) ?? JSON.stringify(message);
    const headers = headersFor(request, connection.protocol, connection.session);
    const frame = { text, id, headers, subscription: method === 'subscriptions/listen' };
    const other = as !== principal && 'url' in as.endpoint ? as.endpoint : undefined;
    const opens = greeting === undefined;
    const passage = {
      scopes: [place, `${place} ${method}`, `${place} ${as.name} ${method} ${subjectOf(request)}`],
      timeoutMs: patienceMs ?? (opens ? limits.startMs : limits.requestMs),
      optional: patienceMs !== undefined || opens,
      finish: method === 'initialize' && transport === 'http',
    };
    const carry = (): Promise<Answer & { ms: number }> =>
      traffic.carry(passage, async (abort) => {
        const answer = await deliver({ ...frame, as: other, signal: abort.signal }, abort, options);
        if (method === 'initialize') connection.session = answer.headers?.['mcp-session-id'] ?? connection.session;
        return answer;
      });
    const pending = patienceMs === undefined ? turn(carry) : carry();
    greeting ??= pending.catch(() => {});
    const answer = await pending;
    traffic.signal.throwIfAborted();
    if ((answer.status ?? 0) >= 400) connection.doubtful = true;
    // Member by member: a run keeps many replies, and one that is built by spreading takes several times the memory.
    return {
      role: 'step',
      principal: as.name,
      protocol: connection.protocol,
      transport,
      request: request.write ? text : message,
      sessionOf: other && principal.name,
      requestHeaders: transport === 'stdio' ? undefined : recorded(headers),
      status: answer.status,
      headers: answer.headers && recorded(answer.headers),
      response: answer.response,
      notifications: answer.notifications,
      failure: answer.failure,
      fault: answer.fault,
      ms: answer.ms,
    };
  }

  async function close(): Promise<void> {
    if (transport === 'http') await greeting;
    for (const stream of [lifetime, ...streams]) stream.abort();
    const { endpoint } = principal;
    if (connection.session && 'url' in endpoint) {
      const headers = headersFor({ method: 'DELETE' }, connection.protocol, connection.session);
      const signal = AbortSignal.timeout(CLOSE_MS);
      await exchange(endpoint, { method: 'DELETE', url: endpoint.url, headers, signal }).then(
        (response) => response.body.destroy(),
        () => {},
      );
    }
    await channel.close();
    traffic.open.delete(connection);
  }

  const connection: Connection = {
    principal,
    transport,
    protocol,
    makeVital() {
      for (const reason of troubles) traffic.troubles.add(reason);
      troubles = traffic.troubles;
    },
    doubtful: false,
    heard: [],
    send,
    async notify(request) {
      await traffic.carry({ scopes: [place], timeoutMs: limits.requestMs, optional: true }, () =>
        post(compose(request, connection.protocol), request),
      );
    },
    async listen(notifications) {
      if (connection.protocol === STATELESS) {
        await send({ method: 'subscriptions/listen', params: { notifications } }, { keepOpen: true });
        return;
      }
      // Some servers hold back the stream's headers until they have something to say.
      const headers = headersFor({ method: 'GET' }, connection.protocol, connection.session);
      await Promise.race([channel.listen(headers, lifetime.signal), sleep(STREAM_OPEN_MS, undefined, { ref: false })]);
    },
    close() {
      closing ??= close();
      return closing;
    },
  };
  traffic.open.add(connection);
  return connection;
}
