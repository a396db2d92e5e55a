import { isDeepStrictEqual } from 'node:util';
import { succeeded } from '../judge/answer.js';
import { type SentinelReading, showsTrouble, wordingOf } from '../judge/trouble.js';
import { digest, sizeOf } from '../model/digest.js';
import { dig } from '../model/json.js';
import type { Observation } from '../model/observation.js';
import type { McpRequest } from '../wire/message.js';

/**
 * What the sentinel shows about an answer: `trouble`, with the sentinel's own answer, or how it fared. It is
 * `replaced` if another item is served, since it may only have been deleted or limited by itself.
 */
export type Reading = { trouble: Observation; replaced?: boolean } | { sentinel: NonNullable<Observation['sentinel']> };

/** One caller's sentinels: requests that it is known to be served, so that their failing shows trouble. */
export interface Sentinels {
  /** Takes note of a list, which is the sentinel for its own method and for those that have none. */
  listed(request: McpRequest, answer: Observation): void;
  /** Whether an answer is the very one that the sentinel is served. */
  isUsual(method: string, answer: Observation): boolean;
  /** Looks for a sentinel ahead of need. What a request for a `missing` item gets too may be a notice, and will not do. */
  post(missing: McpRequest): Promise<void>;
  /**
   * Sends the sentinel for a method, to learn whether an answer with this wording was about its item. A rate limit
   * that lets the odd request through does not let it through several `times` running.
   */
  read(method: string, wording?: string, times?: number): Promise<Reading | undefined>;
  /** Whether the sentinel for calls, sent many times running, gets this wording only some of the time. */
  drawsOut(wording: string): Promise<boolean>;
}

interface Known {
  request: McpRequest;
  usual: Observation;
}

const FIRST_TRIES = 3;
const LONG_RUN = 20;

/** `candidates` are harmless requests for items that the caller is listed. */
export function keepSentinels(
  send: (request: McpRequest) => Promise<Observation>,
  candidates: (method: string) => McpRequest[],
): Sentinels {
  const known = new Map<string, Known>();
  const tried = new Map<string, number>();
  let cheapest: Known | undefined;

  const cost = ({ usual }: Known): number => (succeeded(usual) ? sizeOf(usual.response) : Number.MAX_VALUE);
  const reading = async ({ request, usual }: Known): Promise<SentinelReading> => ({
    now: await send(request),
    usual,
    params: request.params,
  });

  /** Tries candidates in turn until one is served something other than the `notice`, and gives what they said. */
  async function recruit(method: string, notice?: string): Promise<{ answer: Observation; wording: string }[]> {
    const all = candidates(method);
    const said: { answer: Observation; wording: string }[] = [];
    const before = tried.get(method) ?? 0;
    for (let turn = before; turn < before + Math.min(before > 0 ? 1 : FIRST_TRIES, all.length); turn++) {
      const request = all[turn % all.length] as McpRequest;
      tried.set(method, turn + 1);
      const usual = digest(await send(request));
      const wording = wordingOf(usual, request.params);
      said.push({ answer: usual, wording });
      if (!succeeded(usual) || wording === notice) continue;
      known.set(method, { request, usual });
      break;
    }
    return said;
  }

  async function readOnce(method: string, wording?: string): Promise<Reading | undefined> {
    const own = known.get(method);
    if (own) {
      const seen = await reading(own);
      if (showsTrouble(seen, wording)) {
        if (!seen.now.failure) await recruit(method, wordingOf(seen.now, seen.params));
        const now = known.get(method)?.request;
        return { trouble: seen.now, replaced: !isDeepStrictEqual(now, own.request) };
      }
      return { sentinel: wordingOf(seen.now, seen.params) === wording ? 'same' : 'served' };
    }
    const said = await recruit(method, wording);
    if (known.has(method)) return { sentinel: 'served' };
    // A hang-up that visible items get too is the server's, however well its lists are served.
    const [first] = said;
    if (first && said.every((it) => it.answer.failure && it.wording === wording)) return { trouble: first.answer };
    const wordings = said.flatMap((it) => (it.answer.failure ? [] : it.wording));
    if (!cheapest) return undefined;
    const seen = await reading(cheapest);
    if (showsTrouble(seen, wording)) return { trouble: seen.now };
    // A visible item that fails in its own way still shows that the server tells items apart.
    if (wordings.length === 0) return { sentinel: 'none' };
    return { sentinel: wordings.every((it) => it === wording) ? 'same' : 'served' };
  }

  return {
    listed(request, answer) {
      if (answer.failure || known.has(request.method)) return;
      const list = { request, usual: digest(answer) };
      if (succeeded(answer)) known.set(request.method, list);
      if (request.method.endsWith('/list') && (!cheapest || cost(list) < cost(cheapest))) cheapest = list;
    },
    isUsual: (method, { response }) => {
      const usual = known.get(method)?.usual.response;
      return usual !== undefined && isDeepStrictEqual(dig(usual, 'result'), dig(response, 'result'));
    },
    async post(missing) {
      if (candidates(missing.method).length === 0) return;
      await recruit(missing.method, wordingOf(await send(missing), missing.params));
    },
    async drawsOut(wording) {
      const request = known.get('tools/call')?.request;
      const seen = new Set<boolean>();
      for (let time = 0; request && time < LONG_RUN && seen.size < 2; time++) {
        const answer = await send(request);
        if (succeeded(answer)) seen.add(wordingOf(answer, request.params) === wording);
      }
      return seen.size === 2;
    },
    async read(method, wording, times = 1) {
      let reading = await readOnce(method, wording);
      // Where no candidate is served, one reading is two requests already.
      const count = known.has(method) ? times : 1;
      for (let time = 1; time < count && reading && 'sentinel' in reading && reading.sentinel === 'served'; time++) {
        reading = await readOnce(method, wording);
      }
      return reading;
    },
  };
}
