import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Limits, Plan } from '../model/plan.js';
import type { Exchange } from '../model/result.js';
import { createBreaker } from './breaker.js';
import { type Answer, type Fault, failed } from './channel.js';
import { createPace, retryAfter } from './pace.js';

/** How one request is sent. */
export interface Passage {
  /** What a hang counts against, from the endpoint down to the item. */
  scopes: readonly string[];
  timeoutMs: number;
  /** Silence is an expected outcome, so it counts against nothing. */
  optional?: boolean;
  /** On Ctrl-C, wait a moment for the answer: it may name a session that must be closed. */
  finish?: boolean;
  /** It may be sent again although it may have run. */
  harmless?: boolean;
  /** No other request is under way meanwhile. */
  alone?: boolean;
}

/** Something wrong with the server that the kit can work around. */
export interface Note {
  message: string;
  principal: string;
  protocol: string;
  exchanges: Exchange[];
}

export type NoteCause = 'stdout-banner' | 'crossed-answers' | 'scattered-sessions';

type Attempt = (abort: AbortController) => Promise<Answer>;
type Timed = Answer & { ms: number };

/** What all of a run's requests share: its limits, its pace, and what must be closed at its end. */
export interface Traffic {
  readonly limits: Limits;
  readonly signal: AbortSignal;
  /** Ways in which the server broke. A run with any cannot pass. */
  readonly troubles: Set<string>;
  /** The first note of each cause. */
  readonly notes: ReadonlyMap<NoteCause, Note>;
  readonly open: Set<{ close(): Promise<void> }>;
  requests: number;
  note(
    cause: NoteCause,
    on: { principal: { name: string }; protocol: string },
    message: string,
    exchanges?: Exchange[],
  ): void;
  /** Holds every request back, because the server has asked for a pause. */
  holdOff(ms: number): void;
  /** Runs `attempt` within the limits, and again if that is safe and may help. Aborting the controller ends it. */
  carry(passage: Passage, attempt: Attempt): Promise<Timed>;
  /** Closes every session and ends every child process. */
  close(): Promise<void>;
}

const FINISH_MS = 1000;
const NOTICEABLE_MS = 1000;

/** The waits before each resend of a harmless request. Hanging up is how some servers refuse, so that gets few. */
const RESEND_MS: Partial<Record<Fault, number[]>> = { unavailable: [20, 80, 320, 1280], dropped: [0, 80] };

/** Faults that cost a long wait each time. */
const STALLS: readonly Fault[] = ['timeout', 'unreachable', 'throttled', 'unreadable'];

/** Starts a run's traffic. Aborting `signal` ends the requests under way. `onWait` hears of each long pause. */
export function openTraffic(
  plan: Pick<Plan, 'limits' | 'rate'>,
  signal: AbortSignal = new AbortController().signal,
  onWait?: (ms: number) => void,
): Traffic {
  const { limits } = plan;
  const slot = pLimit(limits.concurrency);
  const pace = createPace(plan.rate);
  const [stalls, outages] = [createBreaker(), createBreaker()];
  const notes = new Map<NoteCause, Note>();
  const inFlight = new Map<AbortController, Passage>();
  /** By item, the failure of a request that timed out and has had no answer since. */
  const hung = new Map<string | undefined, string>();
  let announcedUntil = 0;

  const interrupt = (): void => {
    for (const [abort, { finish }] of inFlight) setTimeout(() => abort.abort(), finish ? FINISH_MS : 0).unref();
  };
  signal.addEventListener('abort', interrupt);
  // Through a signal of its own, since Node warns of more than ten listeners on one.
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: AbortSignal.any([signal]) });

  async function once(passage: Passage, attempt: Attempt): Promise<Timed> {
    for (let wait = pace.take(performance.now()); wait > 0; wait = pace.take(performance.now())) await pause(wait);
    signal.throwIfAborted();
    traffic.requests++;
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort('timeout'), passage.timeoutMs);
    const started = performance.now();
    inFlight.set(abort, passage);
    try {
      const answer = await attempt(abort);
      const late = answer.fault && abort.signal.reason === 'timeout';
      const outcome = late ? failed('timeout', `no answer came within ${passage.timeoutMs / 1000} s`) : answer;
      return { ms: performance.now() - started, ...outcome };
    } finally {
      clearTimeout(timer);
      inFlight.delete(abort);
    }
  }

  async function patiently(passage: Passage, attempt: Attempt): Promise<Timed> {
    for (let [pauses, resends, waited] = [0, 0, 0]; ; ) {
      const answer = await once(passage, attempt);
      const asked = retryAfter(answer.headers?.['retry-after']);
      const limited = answer.status === 429 || (answer.status === 503 && asked !== undefined);
      const resend = answer.fault && RESEND_MS[answer.fault]?.[resends++];
      const delay = limited ? Math.max(asked ?? 500 * 2 ** pauses, 10 * 2 ** pauses++) : resend;
      if (!limited) pace.served();
      if (delay === undefined) return answer;
      waited += delay;
      if (waited > limits.retryMs) {
        const cause = `the server answers 429 for longer than ${limits.retryMs / 1000} s; set \`rate\` lower`;
        return answer.status === 429 ? { ...answer, ...failed('throttled', cause) } : answer;
      }
      if (limited) traffic.holdOff(delay);
      // Only a 429 says that the request did not run.
      if (answer.status !== 429 && (!passage.harmless || outages.tripped(passage.scopes))) return answer;
      if (!limited) await pause(delay);
    }
  }

  function answered(scopes: readonly string[]): void {
    for (const breaker of [stalls, outages]) breaker.answered(scopes);
    const failure = hung.get(scopes.at(-1));
    hung.delete(scopes.at(-1));
    if (failure && ![...hung.values()].includes(failure)) traffic.troubles.delete(failure);
  }

  async function guarded(passage: Passage, attempt: Attempt): Promise<Timed> {
    const { scopes, optional } = passage;
    const stuck = stalls.tripped(scopes);
    if (stuck) return { ...failed('unreachable', stuck), ms: 0 };
    const started = performance.now();
    const answer = await patiently(passage, attempt);
    const { fault, failure = '' } = answer;
    if (!fault) answered(scopes);
    else if (RESEND_MS[fault] && passage.harmless) outages.stalled(scopes, started, failure);
    else if (STALLS.includes(fault) && !optional && !signal.aborted) {
      stalls.stalled(scopes, started, failure);
      traffic.troubles.add(failure);
      if (fault === 'timeout') hung.set(scopes.at(-1), failure);
    }
    return answer;
  }

  /** Takes every slot. They are given out in order, so the last one comes when all earlier requests have ended. */
  function alone(work: () => Promise<Timed>): Promise<Timed> {
    const hold = (): Promise<unknown> => done.catch(() => {});
    for (let others = 1; others < limits.concurrency; others++) void slot(hold);
    const done = slot(work);
    return done;
  }

  const traffic: Traffic = {
    limits,
    signal,
    troubles: new Set(),
    notes,
    open: new Set(),
    requests: 0,
    note(cause, { principal, protocol }, message, exchanges = []) {
      if (!notes.has(cause)) notes.set(cause, { message, principal: principal.name, protocol, exchanges });
    },
    holdOff(ms) {
      const now = performance.now();
      pace.pause(now, ms);
      if (ms < NOTICEABLE_MS || now + ms < announcedUntil + NOTICEABLE_MS) return;
      announcedUntil = now + ms;
      onWait?.(ms);
    },
    carry: (passage, attempt) => (passage.alone ? alone : slot)(() => guarded(passage, attempt)),
    async close() {
      await Promise.all([...traffic.open].map((connection) => connection.close()));
      signal.removeEventListener('abort', interrupt);
    },
  };
  return traffic;
}
