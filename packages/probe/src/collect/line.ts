import pLimit from 'p-limit';
import { complaint, succeeded, unimplemented } from '../judge/answer.js';
import { isDubious, isShort, quotesArgument, saysMissing, wordingOf } from '../judge/trouble.js';
import { groupBy, remember } from '../model/collections.js';
import type { Observation } from '../model/observation.js';
import type { Reply } from '../wire/connection.js';
import type { McpRequest } from '../wire/message.js';
import type { Traffic } from '../wire/traffic.js';
import { backoff } from './backoff.js';
import type { Reading, Sentinels } from './sentinels.js';

/** A request on its way, with what decides how trouble is met. */
export interface Errand {
  request: McpRequest;
  /** Tells it from other requests. */
  key: string;
  /** It may be sent again although it may have run. */
  repeatable: boolean;
  /** It is repeatable and must be answered, so after a timeout it is sent once more. */
  resendsOnSilence?: boolean;
  /** It should be refused, so even a result may be a notice in disguise. */
  wary?: boolean;
  /** It carries no credential that has worked, so a 401 is its answer. */
  anonymous?: boolean;
  send(): Promise<Reply>;
}

/** What one caller has learnt about telling the server's answers from its trouble. */
export interface Line {
  /** Sends until the answer is about the request, or patience runs out. Then the reply has a `failure`. */
  deliver(errand: Errand): Promise<Reply & Observation>;
  /** Whether an answer may be trouble. */
  suspects(errand: Errand, reply: Reply): boolean;
  /** Takes an answer as being about its request from now on. */
  believe(errand: Errand, reply: Reply): void;
  /**
   * Sends the sentinel after some answers that were not looked into. Until the function that it gives is called, one
   * that comes again has come on both sides of the sentinel, and is believed.
   */
  expect(sent: readonly { errand: Errand; reply: Reply }[]): Promise<() => void>;
  /** Waits until the sentinel is served, and says whether it was so all along. */
  recover(method: string, wording?: string): Promise<'steady' | 'recovered' | 'down'>;
  /** Whether the sentinel has had an answer with this wording. */
  isNotice(wording: () => string): boolean;
  drawsOut: Sentinels['drawsOut'];
}

const wordings = new WeakMap<Reply, string>();

const PASSING_FAULTS: readonly unknown[] = ['unavailable', 'dropped', 'crossed'];
/** A notice keeps coming, so once this many wordings have been looked into, a new one is only when it comes again. */
const FIRST_SIGHTINGS = 10;
/** How often an answer that looks like trouble must come while the sentinel is served. */
const STRIKES = 3;
const MOST_CHANGES = 2;

/** Most answers are results, whose wording nobody asks for. */
function lazyWording({ request }: Errand, reply: Reply): () => string {
  return () => remember(wordings, reply, () => wordingOf(reply, request.params));
}

/** What all callers have learnt of a server's wordings. */
export interface Wordings {
  /** Those that a sentinel has had, and whether other tools were served meanwhile. */
  notices: Map<string, 'general' | 'per-tool'>;
  /** Those that have come on both sides of a sentinel. */
  answers: Set<string>;
  /** Whether an answer has changed when it was asked for again. */
  unsteady?: boolean;
}

async function sendPatiently(errand: Errand): Promise<Reply> {
  const reply = await errand.send();
  return reply.fault === 'timeout' && errand.resendsOnSilence ? errand.send() : reply;
}

export function openLine(
  traffic: Traffic,
  sentinels: Sentinels,
  known: Wordings,
  giveUp: (reason: string) => void,
): Line {
  const { notices } = known;
  /** By wording, the first tool that gave it as a result. */
  const results = new Map<string, unknown>();
  const inTurn = pLimit(1);
  /** The wordings that came while the sentinel was not in trouble, with how it fared if the request was wary. */
  const believed = new Map<string, Observation['sentinel']>();
  /** The wordings of all errors so far. */
  const sighted = new Set<string>();
  /** The requests that have been served. */
  const served = new Set<string>();
  /** The methods for which patience has run out, and that have not been served since. */
  const down = new Set<string>();
  const expected = new Set<string>();
  /** Only where nothing has gone wrong may one sighting of an answer stand in for another. */
  const isCalm = (): boolean => notices.size === 0 && !known.unsteady;

  const isPointed = ({ request }: Errand, reply: Reply): boolean =>
    isCalm() && !isDubious(reply) && quotesArgument(reply, request.params);
  /** Whether any caller has had this answer on both sides of a sentinel, so that it is no rate limit's. */
  const isFamiliar = (errand: Errand, reply: Reply): boolean =>
    isCalm() && !isDubious(reply) && known.answers.has(lazyWording(errand, reply)());

  /** Whether a short result is what another call got too, as a notice that is not marked as an error would be. */
  function isStock(errand: Errand, reply: Reply): boolean {
    if (errand.request.method !== 'tools/call' || !isShort(reply)) return false;
    const tool = errand.request.params?.name;
    return remember(results, lazyWording(errand, reply)(), () => tool) !== tool;
  }

  /** How often this answer must come, with the sentinel served, before it counts. */
  function strikesFor(errand: Errand, reply: Reply): number {
    const { key, anonymous } = errand;
    const wording = lazyWording(errand, reply);
    if (reply.failure) return PASSING_FAULTS.includes(reply.fault) ? STRIKES : 0;
    if (anonymous && reply.status === 401) return 0;
    const good = succeeded(reply);
    // What the sentinel is served is no notice.
    if (good && errand.wary && sentinels.isUsual(errand.request.method, reply)) return 0;
    const wary = errand.wary || (good && isStock(errand, reply));
    if (good && !wary && notices.size === 0) return 0;
    if (notices.has(wording()) || (!good && served.has(key))) return STRIKES;
    if ((errand.wary ? believed.get(wording()) : believed.has(wording())) || (!wary && (good || unimplemented(reply))))
      return 0;
    if (!good && (isPointed(errand, reply) || (!wary && isFamiliar(errand, reply)))) return 0;
    if (expected.size > 0 && isCalm() && expected.has(wording()) && !(good && isStock(errand, reply))) return 0;
    if (!wary && sighted.size >= FIRST_SIGHTINGS && !sighted.has(wording())) return 0;
    return isDubious(reply) || notices.size > 0 ? 2 : 1;
  }

  function takeNote(reading: Reading): void {
    if (!('trouble' in reading) || reading.trouble.failure) return;
    const { trouble, replaced } = reading;
    const { method, params } = trouble.request as McpRequest;
    const wording = wordingOf(trouble, params);
    // An item that has gone away answers as a missing one does.
    if (replaced && (method !== 'tools/call' || believed.has(wording))) return;
    notices.set(wording, replaced ? 'per-tool' : 'general');
    believed.delete(wording);
  }

  function stopped(trouble: Observation): string {
    const hint = trouble.status === 401 ? '; if its token has expired, give it one that the kit can renew' : '';
    const reason = `the server stopped serving ${trouble.principal}: ${complaint(trouble)}${hint}`;
    giveUp(reason);
    return reason;
  }

  function believe(errand: Errand, reply: Reply, sentinel?: Observation['sentinel']): Reply & Observation {
    const wording = lazyWording(errand, reply)();
    served.delete(errand.key);
    if (reply.failure) return { ...reply, persistent: true };
    notices.delete(wording);
    sighted.add(wording);
    if (sentinel === 'served' || sentinel === 'same') known.answers.add(wording);
    // What every request gets may yet pass, so it is looked into each time.
    if (sentinel !== 'same' || succeeded(reply)) believed.set(wording, errand.wary ? sentinel : believed.get(wording));
    return { ...reply, sentinel };
  }

  /** The reply, if it needs no looking into. */
  function atFaceValue(errand: Errand, reply: Reply & Observation): (Reply & Observation) | undefined {
    const wording = lazyWording(errand, reply);
    if (strikesFor(errand, reply) > 0) return undefined;
    if (succeeded(reply)) {
      served.add(errand.key);
      down.delete(errand.request.method);
    } else if (!reply.failure) {
      sighted.add(wording());
      // It tells one request from another, which is all that a sentinel would show.
      if (isPointed(errand, reply)) believed.set(wording(), believed.get(wording()) ?? 'served');
    }
    if (errand.wary && !reply.failure) reply.sentinel = believed.get(wording());
    return reply;
  }

  /**
   * An answer is believed once it has come on both sides of a sentinel that was served, or several times so if it looks
   * like trouble. The end of a burst, or of a rate limit's window, would change it.
   */
  async function lookInto(errand: Errand, first: Reply): Promise<Reply & Observation> {
    const { request, repeatable, wary } = errand;
    const wait = backoff(traffic, down, request.method);
    let before: { wording: string; sentinel: Observation['sentinel']; strikes: number } | undefined;
    // Most failures are single, and cost no sentinel.
    let reply = first.failure && repeatable && down.size === 0 ? await errand.send() : first;
    for (let changes = 0; !atFaceValue(errand, reply); reply = await sendPatiently(errand)) {
      const wording = lazyWording(errand, reply)();
      // No other tool's answer says whether this one's limit has passed.
      if (repeatable && notices.get(wording) === 'per-tool') {
        if (wait(reply)) continue;
        return { ...reply, failure: stopped(reply) };
      }
      // An error whose words are never the same twice is an answer all the same.
      if (before && before.wording !== wording && changes++ < MOST_CHANGES) before = undefined;
      known.unsteady ||= changes > 0;
      if (before && before.strikes >= strikesFor(errand, reply)) return believe(errand, reply, before.sentinel);

      const good = succeeded(reply);
      const familiar =
        !reply.failure && (isFamiliar(errand, reply) || (isCalm() && saysMissing(reply, request.params)));
      const closely = !good && !familiar && (wary || reply.failure || request.method.endsWith('/list'));
      // A token bucket refuses at even intervals, so one more sentinel each time gets out of step with it.
      const times = notices.size > 0 ? 2 + (before?.strikes ?? 0) : closely ? 2 : 1;
      const reading = await sentinels.read(request.method, wording, times);
      if (reading) takeNote(reading);
      const sentinel = reading && 'sentinel' in reading ? reading.sentinel : 'none';
      // Only a served sentinel can clear an answer that is known as a notice.
      const cleared = sentinel === 'served' || (sentinel === 'same' && good);
      const uncleared = (notices.has(wording) && !cleared) || (!reading && reply.failure);
      const trouble = reading && 'trouble' in reading ? reading.trouble : uncleared && reply;
      const spoilt = trouble || reply.failure || notices.has(wording);
      if (!repeatable && !spoilt) return { ...reply, sentinel };
      if (!repeatable) return { ...reply, failure: `${complaint(reply)}; a call that writes is not sent again` };
      // A result is never thrown away for a repeat, and an answer that has had its repeat needs no other.
      if ((good || (familiar && isCalm() && strikesFor(errand, reply) === 1)) && !spoilt)
        return believe(errand, reply, sentinel);
      if (trouble && !wait(trouble, !reading)) return { ...reply, failure: stopped(trouble) };
      before = trouble ? undefined : { wording, sentinel, strikes: (before?.strikes ?? 0) + 1 };
    }
    known.unsteady ||= reply !== first;
    return reply;
  }

  async function expect(sent: readonly { errand: Errand; reply: Reply }[]): Promise<() => void> {
    const sound = sent.filter(({ reply }) => !reply.failure && !isDubious(reply));
    for (const [method, same] of groupBy(sound, ({ errand }) => errand.request.method)) {
      const fresh = same.filter(({ errand, reply }) => strikesFor({ ...errand, wary: true }, reply) > 0);
      const times = fresh.every(({ errand, reply }) => isFamiliar(errand, reply)) ? 1 : 2;
      const reading = fresh.length > 0 && isCalm() ? await sentinels.read(method, undefined, times) : undefined;
      if (reading) takeNote(reading);
      if (!reading || 'trouble' in reading) continue;
      for (const { errand, reply } of fresh) expected.add(lazyWording(errand, reply)());
      if (method === 'tools/call') for (const wording of results.keys()) expected.add(wording);
    }
    return () => expected.clear();
  }

  async function deliver(errand: Errand): Promise<Reply & Observation> {
    const reply = await sendPatiently(errand);
    // One at a time: the first inquiry mostly settles the others, and a server in trouble is not rushed.
    return atFaceValue(errand, reply) ?? inTurn(() => lookInto(errand, reply));
  }

  return {
    deliver,
    suspects: (errand, reply) => strikesFor(errand, reply) > 0,
    believe,
    expect,
    isNotice: (wording) => notices.size > 0 && notices.has(wording()),
    drawsOut: sentinels.drawsOut,
    async recover(method, wording) {
      const wait = backoff(traffic, down, method);
      for (let first = true; ; first = false) {
        const reading = await sentinels.read(method, wording);
        if (!reading || !('trouble' in reading)) return first ? 'steady' : 'recovered';
        takeNote(reading);
        if (wait(reading.trouble)) continue;
        stopped(reading.trouble);
        return 'down';
      }
    },
  };
}
