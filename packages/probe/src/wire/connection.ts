import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { JsonObject } from '../model/json.js';
import type { Principal } from '../model/plan.js';
import type { Exchange } from '../model/result.js';
import { type Answer, type Channel, type Frame, type Listener, MAX_NOTIFICATIONS } from './channel.js';
import { frameFor, isVerb, type Terms } from './frame.js';
import { clientCapabilities, type Guise, harmlessResult, withQuery } from './guise.js';
import { headerRecorder } from './headers.js';
import { compose, headersFor, type McpRequest, STATELESS, subjectOf } from './message.js';
import type { Reply, Send, SendOptions } from './reply.js';
import { sseChannel } from './sse.js';
import { stdioChannel } from './stdio.js';
import { streamableChannel } from './streamable.js';
import type { Traffic } from './traffic.js';
import { mixedUp, troubleIn } from './trouble.js';

export type { Reply, Send, SendOptions };

/** One principal's line to a server, in one protocol version. */
export interface Connection extends Terms {
  readonly principal: Principal;
  readonly transport: Exchange['transport'];
  /** Every notification so far. */
  readonly heard: JsonObject[];
  /** Makes the server's going away count against the run. */
  makeVital(): void;
  send: Send;
  /** Starts hearing notifications that belong to no request. `filter` is what the stateless era subscribes to. */
  listen(filter: JsonObject): Promise<void>;
  close(): Promise<void>;
}

const CLOSE_MS = 3000;
const STREAM_OPEN_MS = 500;
const CANCEL_SETTLE_MS = 5;
const QUOTED = 160;

const ALWAYS_HARMLESS = /^(initialize|notifications\/initialized|server\/discover|ping|.*\/list)$/;
const CROSSED =
  'the server mixes up its answers when requests overlap in one session, so the kit sent one at a time from then on';

/** What tells one server from another: the URL without its query, which may hold a credential. */
export function endpointOf({ endpoint }: Principal): string {
  return 'url' in endpoint ? endpoint.url.replace(/[?#].*/s, '') : 'stdio';
}

function openChannel({ endpoint }: Principal, sse: boolean, guise: Guise, limit: number, listener: Listener): Channel {
  if ('command' in endpoint) return stdioChannel(endpoint, limit, listener);
  return (sse ? sseChannel : streamableChannel)(withQuery(endpoint, guise), limit, listener);
}

// Whole words only: half a credential would escape redaction.
const quoted = (line: string): string =>
  line.length > QUOTED ? `${line.slice(0, QUOTED).replace(/\S*$/, '')}…` : line;

export function connect(
  traffic: Traffic,
  principal: Principal,
  protocol: string,
  sse = false,
  guise: Guise = {},
): Connection {
  const { limits } = traffic;
  const channel = openChannel(principal, sse, guise, limits.answerBytes, {
    trouble: (reason) => troubles.add(reason),
    junk(line) {
      const message = `the server prints text on stdout, where only JSON-RPC belongs: "${quoted(line)}"`;
      traffic.note('stdout-banner', connection, message);
    },
    message(message) {
      if ('id' in message) void answerServer(message).catch(() => {});
      else if (connection.heard.length < MAX_NOTIFICATIONS) connection.heard.push(message);
    },
  });
  const { transport } = channel;
  const place = transport === 'stdio' ? `${principal.name} ${protocol}` : endpointOf(principal);
  // Where all answers share a stream, a notification can be tied to its request only if that request is alone.
  const turn = pLimit(transport === 'http' ? limits.concurrency : 1);
  const recorded = headerRecorder();
  const streams: AbortController[] = [];
  /** The requests under way, each with whether another has overlapped it. */
  const underWay = new Set<{ overlapped: boolean }>();
  let troubles = new Set<string>();
  let greeting: Promise<unknown> | undefined;
  let closing: Promise<void> | undefined;
  let lastId = 0;

  /** Sends what no answer is awaited for, outside the run's limits. */
  const post = (request: McpRequest, frame: Partial<Frame>): Promise<Answer> => {
    traffic.requests++;
    return channel.send({
      text: '',
      headers: headersFor(request, connection.protocol, connection.session),
      signal: AbortSignal.timeout(Math.min(limits.requestMs, CLOSE_MS)),
      ...frame,
    });
  };

  function answerServer({ id, method }: JsonObject): Promise<Answer> {
    const result = harmlessResult(method, guise);
    const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
    return post({ method: String(method) }, { text: JSON.stringify({ jsonrpc: '2.0', id, ...outcome }) });
  }

  async function cancel(requestId: unknown, abort: AbortController): Promise<void> {
    // In the stateless era, closing the stream is the cancellation.
    if (transport !== 'http' || connection.protocol !== STATELESS) {
      const request = { method: 'notifications/cancelled', params: { requestId } };
      await post(request, { text: JSON.stringify(compose(request, connection.protocol)) });
      await sleep(CANCEL_SETTLE_MS);
    }
    abort.abort();
  }

  async function deliver(frame: Frame, abort: AbortController, options: SendOptions): Promise<Answer> {
    const { interrupt, keepOpen, patienceMs } = options;
    const pending = channel.send(frame);
    if (keepOpen) streams.push(abort);
    // Some servers hold back a stream's headers until they have something to say.
    if (keepOpen && frame.verb && !patienceMs)
      return Promise.race([pending, sleep(STREAM_OPEN_MS, {}, { ref: false })]);
    if (interrupt && !(await Promise.race([pending, sleep(interrupt.afterMs)]))) {
      if (interrupt.by === 'cancel') await cancel(frame.id, abort);
      else abort.abort();
    }
    const answer = await pending;
    if (frame.subscription && !keepOpen) await cancel(frame.id, abort);
    return answer;
  }

  async function attempt(request: McpRequest, options: SendOptions, harmless: boolean): Promise<Reply> {
    const { as = principal, patienceMs, keepOpen, alone } = options;
    const { method } = request;
    const id = options.id === null || isVerb(method) ? undefined : (options.id ?? ++lastId);
    const { frame, sent } = await frameFor(connection, as, request, id);
    const opens = greeting === undefined;
    const passage = {
      scopes: [place, `${place} ${method}`, `${place} ${as.name} ${method} ${subjectOf(request)}`],
      timeoutMs: patienceMs ?? (opens ? limits.startMs : limits.requestMs),
      optional: patienceMs !== undefined || opens || id === undefined,
      finish: method === 'initialize' && transport === 'http',
      // A child that has exited does not come back.
      harmless: harmless && transport !== 'stdio',
      alone,
    };
    const flight = { overlapped: false };
    const pending = traffic.carry(passage, async (abort) => {
      underWay.add(flight);
      if (underWay.size > 1) for (const each of underWay) each.overlapped = true;
      const answer = await deliver({ ...frame, keepOpen, signal: abort.signal }, abort, options).finally(() =>
        underWay.delete(flight),
      );
      if (method === 'initialize') connection.session = answer.headers?.['mcp-session-id'] ?? connection.session;
      return Object.assign(answer, troubleIn(answer, id, request.write !== undefined));
    });
    greeting ??= pending.catch(() => {});
    const answer = await pending;
    traffic.signal.throwIfAborted();
    // Member by member: a run keeps many replies, and one that is built by spreading takes several times the memory.
    const reply: Reply = {
      role: 'step',
      principal: as.name,
      protocol: connection.protocol,
      transport,
      verb: frame.verb,
      query: (request.guise ?? guise).query,
      clientCapabilities: guise.capable && connection.protocol !== STATELESS ? clientCapabilities(guise) : undefined,
      request: sent,
      sessionOf: as !== principal && frame.as ? principal.name : undefined,
      requestHeaders: transport === 'stdio' ? undefined : recorded(frame.headers),
      status: answer.status,
      headers: answer.headers && recorded(answer.headers),
      response: answer.response,
      notifications: answer.notifications,
      eventId: answer.eventId,
      failure: answer.failure,
      fault: answer.fault,
      ms: answer.ms,
    };
    if (flight.overlapped && mixedUp(answer)) traffic.note('crossed-answers', connection, CROSSED, [reply]);
    return reply;
  }

  async function send(request: McpRequest, options: SendOptions = {}): Promise<Reply> {
    const { patienceMs, interrupt, as } = options;
    const { harmless = ALWAYS_HARMLESS.test(request.method) && !(patienceMs || interrupt || as) } = options;
    const crossing = (): boolean => traffic.notes.has('crossed-answers');
    const go = (): Promise<Reply> => attempt(request, options, harmless);
    const inTurn = (): Promise<Reply> => {
      if (crossing()) turn.concurrency = 1;
      return patienceMs === undefined || (crossing() && transport === 'http') ? turn(go) : go();
    };
    const reply = await inTurn();
    if (crossing()) turn.concurrency = 1;
    return reply.fault === 'crossed' && harmless && crossing() ? inTurn() : reply;
  }

  async function close(): Promise<void> {
    if (transport === 'http') await greeting;
    for (const stream of streams) stream.abort();
    if (connection.session && transport === 'http')
      await post({ method: 'DELETE' }, { verb: 'DELETE' }).catch(() => {});
    await channel.close();
    traffic.open.delete(connection);
  }

  const connection: Connection = {
    principal,
    transport,
    guise,
    protocol,
    makeVital() {
      for (const reason of troubles) traffic.troubles.add(reason);
      troubles = traffic.troubles;
    },
    heard: [],
    send,
    async listen(notifications) {
      const subscribe = { method: 'subscriptions/listen', params: { notifications } };
      if (connection.protocol === STATELESS) await send(subscribe, { keepOpen: true });
      else if (transport === 'http') await send({ method: 'GET' }, { keepOpen: true });
    },
    close() {
      closing ??= close();
      return closing;
    },
  };
  traffic.open.add(connection);
  return connection;
}
