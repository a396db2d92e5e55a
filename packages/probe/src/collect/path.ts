import { complaint, succeeded } from '../judge/answer.js';
import { wordingOf } from '../judge/trouble.js';
import { requests } from '../make/requests.js';
import { remember } from '../model/collections.js';
import type { Observation } from '../model/observation.js';
import type { Plan, Principal } from '../model/plan.js';
import { NO_TOOL } from '../survey/listing.js';
import type { Connection, Reply, SendOptions } from '../wire/connection.js';
import type { Login } from '../wire/login.js';
import { type McpRequest, STATELESS } from '../wire/message.js';
import type { Traffic } from '../wire/traffic.js';
import { type Errand, type Line, openLine, type Wordings } from './line.js';
import { type Clearance, whileSurveying } from './permit.js';
import { keepSentinels, type Sentinels } from './sentinels.js';

/** The one way to the server. It enforces `calls`, and keeps trouble from passing for an answer. */
export interface Path {
  /** The login, with a connection that sends through this path. */
  guard(login: Login): Login;
  /** Marks a request as one that should be refused, so that even a result is checked against the sentinel. */
  wary(request: McpRequest): McpRequest;
  lineOf(connection: Connection): Line;
  /** Finds each caller's sentinel for calls, before other calls have used up a rate limit's allowance. */
  postSentinels(): Promise<void>;
  /** Plays requests whose order or overlap matters, with nothing in between, until no trouble has disturbed them. */
  scene<T>(play: () => Promise<T>): Promise<T | undefined>;
  /**
   * Sends decoys and the sentinel, and then plays. A decoy's answer is not looked into: it counts only where the play
   * gets the same one. That takes one sentinel for all, where each new answer would take its own.
   */
  afterDecoys<T>(on: Connection, decoys: readonly McpRequest[], play: (answers: Reply[]) => Promise<T>): Promise<T>;
  /** Shows the watcher the notifications that have come since the last time. */
  flush(): void;
  /** Each time that a caller stopped being served for longer than the kit waits. */
  readonly lapses: string[];
  /** The hooks whose change is in force. A sentinel may then rightly be refused. */
  readonly altered: Set<string>;
  clear(principal: Principal, request: McpRequest): Clearance;
  /** Harmless requests of one method, for items that a caller is listed. */
  candidates(connection: Connection, method: string): McpRequest[];
}

interface Played {
  line: Line;
  errand: Errand;
  reply: Reply;
}

const WARY = Symbol('wary');
const TAKES = 8;
const TRIES_WITHOUT_SENTINEL = 4;

/** The same for requests that are the same on the wire. */
export const keyOf = ({ write, ...request }: McpRequest): string =>
  JSON.stringify([request, write?.({ id: 0, method: request.method, params: request.params })]);

/** `watch` is shown every exchange, whole. */
export function openPath(plan: Plan, traffic: Traffic, watch: (reply: Reply) => void): Path {
  const { discover, getInfo, execute } = plan.abilities;
  const callers = new Map<Principal, Map<boolean, { line: Line; sentinels: Sentinels; main: Login }>>();
  const listeners = new Map<Login, number>();
  const wordings: Wordings = { notices: new Map(), answers: new Set() };
  let stage: Played[] | undefined;

  async function carry(connection: Connection, request: McpRequest, options?: SendOptions): Promise<Reply> {
    const reply: Reply & Observation = await connection.send(request, { ...options, harmless: false });
    if (request.method === 'tools/call' && [discover, getInfo, execute].includes(String(request.params?.name))) {
      reply.enveloped = true;
    }
    watch(reply);
    return reply;
  }

  function callerOf(main: Login): { line: Line; sentinels: Sentinels } {
    const { principal, protocol } = main.connection;
    const eras = remember(callers, principal, () => new Map());
    const caller = remember(eras, protocol === STATELESS, () => {
      const sentinels = keepSentinels(
        (request) => carry(caller.main.connection, request),
        (method) => path.candidates(caller.main.connection, method),
      );
      return { main, sentinels, line: openLine(traffic, sentinels, wordings, (reason) => path.lapses.push(reason)) };
    });
    if (main.admitted && !caller.main.admitted) caller.main = main;
    return caller;
  }

  /** For a request whose refusal says nothing of the sentinel: on a borrowed session, or while a hook is in force. */
  async function withoutSentinel(line: Line, errand: Errand): Promise<Reply> {
    for (let tries = 1; ; tries++) {
      const reply = await errand.send();
      const notice = !reply.failure && line.isNotice(() => wordingOf(reply, errand.request.params));
      // A server that cannot look its policy up may well say that it is unavailable.
      const expected = reply.status === 503 && path.altered.has('outage');
      const trouble = notice || (reply.failure && !expected && line.suspects(errand, reply));
      if (trouble && errand.repeatable && tries < TRIES_WITHOUT_SENTINEL) continue;
      return notice ? { ...reply, failure: `the server answers ${complaint(reply)}` } : reply;
    }
  }

  function guard(login: Login): Login {
    const { connection, hello } = login;
    const { line, sentinels } = callerOf(login);
    watch(hello);
    listeners.set(login, 0);

    async function send(request: McpRequest, options: SendOptions = {}): Promise<Reply> {
      const { principal, protocol, transport } = connection;
      const sender = options.as ?? principal;
      const clearance = path.clear(sender, request);
      if ('forbidden' in clearance) {
        const { method, params } = request;
        const unsent = { role: 'step', principal: sender.name, protocol, transport, ms: 0 } as const;
        return { ...unsent, request: { method, params }, failure: clearance.forbidden };
      }
      const repeatable = clearance.repeatable && options.harmless !== false && (options.id === undefined || !!stage);
      const errand: Errand = {
        request,
        key: `${sender.name} ${connection.session} ${keyOf(request)}`,
        repeatable,
        resendsOnSilence: repeatable && options.patienceMs === undefined,
        wary: WARY in request,
        anonymous: sender.anonymous,
        send: () => carry(connection, request, options),
      };
      // A notification, a stream and a request that the kit cuts short have no answer to judge.
      if (options.interrupt || options.id === null || request.method === 'GET' || request.method === 'DELETE') {
        return errand.send();
      }
      if (stage) {
        const reply = await errand.send();
        if (!options.as || reply.failure) stage?.push({ line, errand, reply });
        return reply;
      }
      if (path.altered.size > 0 || options.as) return withoutSentinel(line, errand);
      const reply = await line.deliver(errand);
      const list = request.method.endsWith('/list') && keyOf(request) === keyOf({ method: request.method });
      // Abilities are described before any other tool may be called, so until then their list is the sentinel.
      if (list || (request.params?.name === discover && succeeded(reply))) sentinels.listed(request, reply);
      return reply;
    }

    return {
      ...login,
      connection: new Proxy(connection, { get: (it, key) => (key === 'send' ? send : Reflect.get(it, key)) }),
    };
  }

  /** Plays requests without looking into their answers. */
  async function staged<T>(play: () => Promise<T>): Promise<[T, Played[]]> {
    const played: Played[] = [];
    stage = played;
    const result = await play().finally(() => {
      stage = undefined;
    });
    return [result, played];
  }

  async function scene<T>(play: () => Promise<T>): Promise<T | undefined> {
    if (stage) return play();
    for (let [takes, steady] = [0, 0]; takes < TAKES; takes++) {
      const [result, played] = await staged(play);
      const odd = path.altered.size > 0 ? [] : played.filter(({ line, errand, reply }) => line.suspects(errand, reply));
      const [first] = odd;
      if (!first) return result;
      const { line, errand, reply } = first;
      const state = await line.recover(errand.request.method, wordingOf(reply, errand.request.params));
      if (state === 'down' || played.some(({ errand }) => !errand.repeatable)) return undefined;
      steady = state === 'steady' ? steady + 1 : 0;
      // A scene may need more of a rate limit's allowance at once than the sentinel did.
      if (takes > 0 && (state === 'recovered' || reply.fault === 'unavailable'))
        traffic.holdOff(Math.min(10 * 3 ** takes, plan.limits.retryMs));
      // It comes again while the sentinel is served, so it is the scene's own outcome.
      if (steady < (odd.some(({ reply }) => reply.failure) ? 4 : 2)) continue;
      for (const { line, errand, reply } of odd) line.believe(errand, reply);
      return result;
    }
    return undefined;
  }

  const path: Path = {
    guard,
    scene,
    async afterDecoys(on, decoys, play) {
      const [answers, played] = await staged(async () => {
        const replies: Reply[] = [];
        for (const decoy of decoys) replies.push(await on.send(decoy));
        return replies;
      });
      const forget = await path.lineOf(on).expect(played);
      return play(answers).finally(forget);
    },
    wary: (request) => Object.assign({}, request, { [WARY]: true }),
    lineOf: ({ principal, protocol }) => callers.get(principal)?.get(protocol === STATELESS)?.line as Line,
    async postSentinels() {
      for (const { sentinels } of [...callers.values()].flatMap((eras) => [...eras.values()])) {
        await sentinels.post(requests.call(NO_TOOL, {}));
      }
    },
    flush() {
      for (const [login, shown] of listeners) {
        const notifications = login.connection.heard.slice(shown);
        if (notifications.length > 0) watch({ ...login.hello, response: undefined, notifications });
        listeners.set(login, login.connection.heard.length);
      }
    },
    lapses: [],
    altered: new Set(),
    clear: whileSurveying(plan),
    candidates: () => [],
  };
  return path;
}
