import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Limits, Plan } from '../model/plan.js';
import { createBreaker } from './breaker.js';
import { type Answer, failed } from './channel.js';

/** How one request is sent. */
export interface Passage {
  /** What a hang counts against, from the endpoint down to the item. */
  scopes: readonly string[];
  timeoutMs: number;
  /** Silence is an expected outcome, so it counts against nothing. */
  optional?: boolean;
  /** On Ctrl-C, wait a moment for the answer: it may name a session that must be closed. */
  finish?: boolean;
}

/** What all of a run's requests share: its limits, its pace, and what must be closed at its end. */
export interface Traffic {
  readonly limits: Limits;
  readonly signal: AbortSignal;
  /** Ways in which the server broke. A run with any cannot pass. */
  readonly troubles: Set<string>;
  readonly open: Set<{ close(): Promise<void> }>;
  requests: number;
  /** Runs `send` within the limits, again after a 429. Aborting the controller ends it. */
  carry(passage: Passage, send: (abort: AbortController) => Promise<Answer>): Promise<Answer & { ms: number }>;
  /** Closes every session and ends every child process. */
  close(): Promise<void>;
}

const FINISH_MS = 1000;

function retryDelay(header = '', attempt: number): number {
  const asked = /^\s*[\d.]+\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Math.max(Number.isNaN(asked) ? 500 * 2 ** attempt : asked, 10 * 2 ** attempt);
}

/** Starts a run's traffic. Aborting `signal` ends the requests under way. */
export function openTraffic(
  plan: Pick<Plan, 'limits' | 'rate'>,
  signal: AbortSignal = new AbortController().signal,
): Traffic {
  const { limits, rate } = plan;
  const slot = pLimit(limits.concurrency);
  const breaker = createBreaker();
  const inFlight = new Map<AbortController, Passage>();
  let notBefore = 0;

  const interrupt = (): void => {
    for (const [abort, { finish }] of inFlight) setTimeout(() => abort.abort(), finish ? FINISH_MS : 0).unref();
  };
  signal.addEventListener('abort', interrupt);

  async function once(passage: Passage, send: Parameters<Traffic['carry']>[1]): Promise<Answer & { ms: number }> {
    while (performance.now() < notBefore) await sleep(notBefore - performance.now(), undefined, { signal });
    signal.throwIfAborted();
    if (rate) notBefore = performance.now() + 1000 / rate;
    traffic.requests++;
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort('timeout'), passage.timeoutMs);
    const started = performance.now();
    inFlight.set(abort, passage);
    try {
      const answer = await send(abort);
      const late = answer.fault && abort.signal.reason === 'timeout';
      const outcome = late ? failed('timeout', `no answer came within ${passage.timeoutMs / 1000} s`) : answer;
      return { ms: performance.now() - started, ...outcome };
    } finally {
      clearTimeout(timer);
      inFlight.delete(abort);
    }
  }

  async function patiently(passage: Passage, send: Parameters<Traffic['carry']>[1]): Promise<Answer & { ms: number }> {
    for (let attempt = 0, waited = 0; ; attempt++) {
      const answer = await once(passage, send);
      if (answer.status !== 429) return answer;
      const delay = retryDelay(answer.headers?.['retry-after'], attempt);
      waited += delay;
      if (waited > limits.retryMs) {
        const cause = `the server answers 429 for longer than ${limits.retryMs / 1000} s; set \`rate\` lower`;
        return { ...answer, ...failed('throttled', cause) };
      }
      notBefore = Math.max(notBefore, performance.now() + delay);
    }
  }

  const traffic: Traffic = {
    limits,
    signal,
    troubles: new Set(),
    open: new Set(),
    requests: 0,
    carry: (passage, send) =>
      slot(async () => {
        const stuck = breaker.tripped(passage.scopes);
        if (stuck) return { ...failed('unreachable', stuck), ms: 0 };
        const started = performance.now();
        const answer = await patiently(passage, send);
        const { fault, failure = '' } = answer;
        if (!fault) breaker.answered(passage.scopes);
        else if (!passage.optional && !signal.aborted && fault !== 'dropped' && fault !== 'abandoned') {
          breaker.stalled(passage.scopes, started, failure);
          traffic.troubles.add(failure);
        }
        return answer;
      }),
    async close() {
      await Promise.all([...traffic.open].map((connection) => connection.close()));
      signal.removeEventListener('abort', interrupt);
    },
  };
  return traffic;
}
