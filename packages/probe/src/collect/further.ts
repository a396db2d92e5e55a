import { succeeded } from '../judge/answer.js';
import { wordingOf } from '../judge/trouble.js';
import { type Further, recurs, type Seen } from '../judge/verdict.js';
import { remember } from '../model/collections.js';
import { digest } from '../model/digest.js';
import type { Answers } from '../model/observation.js';
import { walk } from '../survey/listing.js';
import type { Caller } from '../survey/model.js';
import type { Reply, SendOptions } from '../wire/connection.js';
import type { McpRequest } from '../wire/message.js';
import type { Attempt } from './attempt.js';
import { keep } from './memory.js';
import type { Survey } from './survey.js';
import { validationFor } from './validation.js';

const REPEATS = 4;
/** Once this many repeats have held between sentinels, a caller's later ones go without. */
const BRACKETED = 2;

/** Whether an attempt could run something that changes data. */
export const writes = (survey: Survey, { gives, target }: Attempt): boolean =>
  gives === 'execution' && !survey.usage(target.item).harmless;

/** Sends a request that should be refused. A subscription lasts, so each one made here is ended. */
export async function probe(
  survey: Survey,
  caller: Caller,
  request: McpRequest,
  options?: SendOptions,
): Promise<Reply> {
  const reply = digest(await caller.connection.send(survey.path.wary(request), options));
  if (!succeeded(reply)) keep(survey.memory, caller, request, reply);
  if (request.method === 'resources/subscribe' && succeeded(reply)) {
    await caller.connection.send({ ...request, method: 'resources/unsubscribe' });
  }
  return reply;
}

/** The restricted caller's request about a name. */
export async function asHidden(survey: Survey, attempt: Attempt, name: string, options?: SendOptions): Promise<Reply> {
  const { caller } = attempt.target;
  const request = attempt.request(name, caller);
  return attempt.send ? digest(await attempt.send(survey.path.wary(request))) : probe(survey, caller, request, options);
}

/** The owner's answer. One who may use a tool that writes never sends it an incomplete call. */
export async function controlFor(survey: Survey, attempt: Attempt, afresh = false): Promise<Reply | null> {
  if (attempt.variantOf) return controlFor(survey, attempt.variantOf, afresh);
  const { item, owner } = attempt.target;
  if (!owner || (attempt.invalid && writes(survey, attempt))) return null;
  const request = attempt.request(item.name, owner);
  if (request.method === 'resources/subscribe') return probe(survey, owner, request);
  return afresh ? digest(await owner.connection.send(request)) : survey.ask(owner, request);
}

/** For each thing that the judge may ask for, the way to get it. */
export function fetchers(
  survey: Survey,
  attempt: Attempt,
  seen: Seen,
): { [K in keyof Further]: () => Promise<Further[K]> } {
  const { caller, item, owner } = attempt.target;
  const { memory, path } = survey;
  const [decoy = ''] = survey.decoys(caller, item, 1);
  return {
    control: () => controlFor(survey, attempt),
    again: () => controlFor(survey, attempt, true),
    ownersMissing: async () => (owner ? probe(survey, owner, attempt.request(decoy, owner)) : null),
    validation: async () => (await validationFor(survey, item.kind, caller))?.sample ?? null,
    async incomplete() {
      const { valid, request } = survey.usage(item);
      if (attempt.variantOf || Object.keys(valid).length === 0) return null;
      const ask = (name: string): Promise<Reply> => probe(survey, caller, request(name, {}));
      return { hidden: await ask(item.name), missing: await ask(decoy) };
    },
    async gone() {
      if (item.kind !== 'resource' || !owner) return false;
      const listing = await remember(memory.relisted, owner, () => walk(owner, 'resource', survey.plan.abilities));
      return !listing.problem && !listing.items.has(item.name);
    },
    async repeat() {
      const { method, params } = attempt.request(item.name, caller);
      const line = path.lineOf(caller.connection);
      const confirmed = memory.repeats.get(caller) ?? 0;
      for (let tries = 1; ; tries++) {
        const bracketed = confirmed < BRACKETED;
        if (bracketed) await line.recover(method);
        const missing = bracketed ? await asHidden(survey, attempt, decoy) : seen.missing;
        const answers: Answers = { missing, hidden: await asHidden(survey, attempt, item.name, { alone: true }) };
        const state = bracketed ? await line.recover(method) : 'steady';
        // A tight rate limit never has room for the sentinel straight after a result, and that result is no notice.
        const crowded = state === 'recovered' && succeeded(answers.hidden) && tries === REPEATS;
        const steady = state === 'steady' || (crowded && !line.isNotice(() => wordingOf(answers.hidden, params)));
        if (steady && recurs(seen, answers)) memory.repeats.set(caller, confirmed + 1);
        else if (tries < REPEATS) continue;
        return steady ? answers : { missing, hidden: { ...answers.hidden, failure: 'trouble at every repeat' } };
      }
    },
  };
}
