import { complaint, succeeded, unimplemented } from '../judge/answer.js';
import { isDubious, wordingOf } from '../judge/trouble.js';
import type { Observation } from '../model/observation.js';
import type { Reply } from '../wire/connection.js';
import type { McpRequest } from '../wire/message.js';
import type { Traffic } from '../wire/traffic.js';
import type { Sentinels } from './sentinels.js';

/** A request on its way, with what decides how trouble is met. */
export interface Errand {
  request: McpRequest;
  /** Tells it from other requests. */
  key: string;
  /** It may be sent again although it may have run. */
  repeatable: boolean;
  /** It should be refused, so even a result may be a notice in disguise. */
  wary?: boolean;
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
  /** Waits until the sentinel is served, and says whether it was so all along. */
  recover(method: string, wording?: string): Promise<'steady' | 'recovered' | 'down'>;
  /** Whether the sentinel has had an answer with this wording. */
  isNotice(wording: () => string): boolean;
}

const PASSING_FAULTS: readonly unknown[] = ['unavailable', 'dropped', 'crossed'];
/** A notice keeps coming, so once this many wordings have been looked into, a new one is only when it comes again. */
const FIRST_SIGHTINGS = 10;
/** How often an answer that looks like trouble must come while the sentinel is served. */
const STRIKES = 3;
const LONGEST_WAIT_MS = 5000;
/** A rejected credential does not come back, and without a sentinel nothing shows that waiting will help. */
const SHORT_PATIENCE_MS = 1300;

export function openLine(traffic: Traffic, sentinels: Sentinels, giveUp: (reason: string) => void): Line {
  const believed = new Map<string, Observation['sentinel']>();
  const [sighted, notices, served, down] = [new Set<string>(), new Set<string>(), new Set<string>(), new Set<string>()];

  /** How often this answer must come, with the sentinel served, before it counts. */
  function strikesFor({ key, wary }: Errand, reply: Reply, wording: () => string): number {
    if (reply.failure) return PASSING_FAULTS.includes(reply.fault) ? STRIKES : 0;
    const good = succeeded(reply);
    if (good && !wary && notices.size === 0) return 0;
    if (notices.has(wording()) || (!good && served.has(key))) return STRIKES;
    if (believed.has(wording()) || (!wary && (good || unimplemented(reply)))) return 0;
    if (!wary && sighted.size >= FIRST_SIGHTINGS && !sighted.has(wording())) return 0;
    return isDubious(reply) ? 2 : 1;
  }

  /** A way to wait longer each time. It gives false once patience has run out. */
  function backoff(method: string): (trouble: Observation, blind?: boolean) => boolean {
    let [waited, next] = [0, 10];
    return (trouble, blind) => {
      const { retryMs } = traffic.limits;
      const hopeless = blind || trouble.status === 401 || (trouble.failure && !trouble.status);
      const patience = down.size > 0 ? 0 : hopeless ? Math.min(retryMs, SHORT_PATIENCE_MS) : retryMs;
      const ms = Math.min(next, patience - waited, LONGEST_WAIT_MS);
      [waited, next] = [waited + ms, next * 2];
      if (ms > 0) traffic.holdOff(ms);
      else down.add(method);
      return ms > 0;
    };
  }

  function notice(trouble: Observation): void {
    if (trouble.failure) return;
    const wording = wordingOf(trouble, (trouble.request as McpRequest).params);
    notices.add(wording);
    believed.delete(wording);
  }

  function stopped(trouble: Observation): string {
    const hint = trouble.status === 401 ? '; if its token has expired, give it one that the kit can renew' : '';
    const reason = `the server stopped serving ${trouble.principal}: ${complaint(trouble)}${hint}`;
    giveUp(reason);
    return reason;
  }

  function believe({ key }: Errand, reply: Reply, wording: string, sentinel?: Observation['sentinel']): void {
    served.delete(key);
    if (reply.failure) return;
    notices.delete(wording);
    // What every request gets may yet pass, so it is looked into each time.
    if (sentinel !== 'same' || succeeded(reply)) believed.set(wording, sentinel);
  }

  async function deliver(errand: Errand): Promise<Reply & Observation> {
    const { request, repeatable } = errand;
    const wait = backoff(request.method);
    for (let [strikes, twice, last] = [0, 0, '']; ; ) {
      const reply: Reply & Observation = await errand.send();
      let said: string | undefined;
      const wording = (): string => (said ??= wordingOf(reply, request.params));
      const needed = strikesFor(errand, reply, wording);
      const good = succeeded(reply);
      if (!good && !reply.failure) sighted.add(wording());
      if (needed === 0) {
        if (good) served.add(errand.key) && down.delete(request.method);
        if (errand.wary && !reply.failure) reply.sentinel = believed.get(wording());
        return reply;
      }
      // Twice in a row, so that a single error costs no sentinel. A result is never thrown away for a repeat.
      const resend = repeatable && (!good || notices.has(wording()));
      if (resend && wording() !== last && twice++ < 2) {
        last = wording();
        continue;
      }
      [twice, last] = [0, ''];
      const reading =
        (await sentinels.read(request.method, wording())) ?? (reply.failure ? undefined : { sentinel: 'none' });
      if (!reading || 'trouble' in reading) {
        const trouble = reading?.trouble ?? reply;
        notice(trouble);
        strikes = 0;
        if (!repeatable)
          return {
            ...reply,
            failure: `${complaint(reply)} came during trouble, and a call that writes is not sent again`,
          };
        if (!wait(trouble, !reading)) return { ...reply, failure: stopped(trouble) };
      } else if (!resend || ++strikes >= needed) {
        if (!repeatable && notices.has(wording()))
          return { ...reply, failure: `the server answers ${complaint(reply)}` };
        if (repeatable) believe(errand, reply, wording(), reading.sentinel);
        return Object.assign(reply, reading, reply.failure && repeatable && { persistent: true });
      }
    }
  }

  return {
    deliver,
    suspects: (errand, reply) => strikesFor(errand, reply, () => wordingOf(reply, errand.request.params)) > 0,
    believe: (errand, reply) => believe(errand, reply, wordingOf(reply, errand.request.params)),
    isNotice: (wording) => notices.size > 0 && notices.has(wording()),
    async recover(method, wording) {
      const wait = backoff(method);
      for (let first = true; ; first = false) {
        const reading = await sentinels.read(method, wording);
        if (!reading || !('trouble' in reading)) return first ? 'steady' : 'recovered';
        notice(reading.trouble);
        if (wait(reading.trouble)) continue;
        stopped(reading.trouble);
        return 'down';
      }
    },
  };
}
