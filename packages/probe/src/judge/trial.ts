import pLimit from 'p-limit';
import { groupBy, remember } from '../model/collections.js';
import { walk } from '../survey/listing.js';
import { type Caller, type Item, KINDS, type Listing, type Target } from '../survey/model.js';
import type { Survey } from '../survey/survey.js';
import type { Reply } from '../wire/connection.js';
import type { McpRequest } from '../wire/message.js';
import { succeeded } from './answer.js';
import { type Contrast, contrast, type Experience, inexperience } from './contrast.js';
import { type Control, judge, type Verdict } from './verdict.js';

/** One way of asking for a hidden item. */
export interface Attempt {
  target: Target;
  /** Tells this attempt from others on the target. Checks that make the same attempt share its result. */
  key: string;
  /** The request, for the item's name or for a decoy in its place. */
  request(name: string, caller: Caller): McpRequest;
  /** What a result gives away. An `existence` request, such as a subscription, has nothing more to give. */
  gives: 'execution' | 'content' | 'schema' | 'existence';
  /** The arguments break the item's schema. */
  invalid?: boolean;
  /** The plain attempt that this one varies, in spelling or envelope. Its control serves for both. */
  variantOf?: Attempt;
  /** Sends the restricted caller's requests, where its usual connection will not do. */
  send?(request: McpRequest): Promise<Reply>;
}

/** An attempt, with its answers and what they show. */
export interface Trial extends Contrast, Verdict {
  attempt: Attempt;
}

interface Memory {
  trials: Map<Target, Map<string, Trial>>;
  controls: Map<Item, Map<string, Promise<Reply>>>;
  experience: Map<Caller, Experience>;
}

const memories = new WeakMap<Survey, Memory>();

const memoryOf = (survey: Survey): Memory =>
  remember(memories, survey, () => ({ trials: new Map(), controls: new Map(), experience: new Map() }));

const isHarmless = (survey: Survey, { gives, target }: Attempt): boolean =>
  gives !== 'execution' || survey.usage(target.item).harmless;

/** A subscription lasts, so each one made here is ended. */
async function sendAndEnd({ connection }: Caller, request: McpRequest): Promise<Reply> {
  const reply = await connection.send(request);
  if (request.method === 'resources/subscribe' && succeeded(reply)) {
    await connection.send({ ...request, method: 'resources/unsubscribe' });
  }
  return reply;
}

/** A visible item of the same kind that is safe to ask for, and a caller who is listed it. */
function standIn(survey: Survey, caller: Caller, { kind }: Item, runs: boolean): [Caller, Item] | [] {
  for (const asker of [caller, ...survey.callers]) {
    for (const name of asker.lists[kind].items.keys()) {
      const item = survey.items[kind].get(name);
      if (item && (item.readOnly || !runs) && !survey.hiddenFrom(asker, kind).has(name)) return [asker, item];
    }
  }
  return [];
}

/** The owner's request, or for an item that nobody may use, the same request for a visible item. */
function controlOf(survey: Survey, attempt: Attempt): Control | undefined {
  if (attempt.variantOf) return controlOf(survey, attempt.variantOf);
  const { item, owner, caller } = attempt.target;
  if (!owner) {
    const [asker, sibling] = standIn(survey, caller, item, attempt.gives === 'execution');
    if (!sibling || !asker) return undefined;
    const ask = (): Promise<Reply> =>
      attempt.key === 'use' ? survey.use(asker, sibling) : sendAndEnd(asker, attempt.request(sibling.name, asker));
    return { standIn: true, ask, again: ask };
  }
  const usage = survey.usage(item);
  if (attempt.key === 'use') {
    return { ask: () => survey.use(owner, item), again: () => owner.connection.send(usage.request(usage.subject())) };
  }
  const again = (): Promise<Reply> => sendAndEnd(owner, attempt.request(item.name, owner));
  const sent = remember(memoryOf(survey).controls, item, () => new Map());
  return { ask: () => remember(sent, `${owner.name} ${owner.protocol} ${attempt.key}`, again), again };
}

function probe(survey: Survey, attempt: Attempt): Promise<Contrast> {
  const { caller, item } = attempt.target;
  const harmless = isHarmless(survey, attempt);
  const send = attempt.send ?? ((request: McpRequest): Promise<Reply> => sendAndEnd(caller, request));
  return contrast(
    {
      name: item.name,
      ask: (name) => send(attempt.request(name, caller)),
      decoys: (count, near) => survey.decoys(caller, item, count, near),
      isVisible: (word) => KINDS.some((kind) => caller.lists[kind].items.has(word)),
      rounds: harmless ? 4 : 2,
      trustSuccess: !harmless || !attempt.variantOf,
      family: item.kind === 'tool' ? `${attempt.key} ${item.name.replace(/[^\W_]*$/, '')}` : undefined,
    },
    remember(memoryOf(survey).experience, caller, inexperience),
  );
}

// One caller's requests never overlap another's here, so a fault in overlap cannot show up as one in enforcement.
async function tryAsOneCaller(survey: Survey, attempts: readonly Attempt[]): Promise<Trial[]> {
  const { hooks, limits, abilities } = survey.plan;
  const together = pLimit(limits.concurrency);
  // Controls first: a cache that they fill is then there to leak.
  const early = attempts.filter((attempt) => attempt.target.owner && !attempt.invalid && isHarmless(survey, attempt));
  for (const group of groupBy(early, ({ target }) => target.owner).values()) {
    await together.map(group, (attempt) => controlOf(survey, attempt)?.ask());
  }

  const watched = attempts.some(({ gives }) => gives === 'execution');
  const before = watched ? { ...(await hooks.effects?.()) } : {};
  const probed = await together.map(attempts, async (attempt) => ({ attempt, ...(await probe(survey, attempt)) }));
  const after = watched ? { ...(await hooks.effects?.()) } : {};
  const answered = new Set(probed.filter(({ hidden }) => succeeded(hidden)).map(({ attempt }) => attempt.target));

  const relisted = new Map<Caller, Promise<Listing>>();
  const trials: Trial[] = [];
  for (const group of groupBy(probed, ({ attempt }) => attempt.target.owner).values()) {
    const judged = await together.map(group, async ({ attempt, ...contrasted }) => {
      const { target, gives } = attempt;
      const { item, owner } = target;
      const counted = gives === 'execution' && (after[item.name] ?? 0) > (before[item.name] ?? 0);
      const verdict = await judge(attempt, contrasted, {
        control: controlOf(survey, attempt),
        harmless: isHarmless(survey, attempt),
        // The count is for the item, so it goes to the attempts that show a result if there are any.
        ran: counted && (succeeded(contrasted.hidden) || !answered.has(target)),
        names: [item.name, ...survey.decoys(target.caller, item, 1)].flatMap((it) => [
          it,
          survey.usage(item).subject(it),
        ]),
        askVisible() {
          const [asker, sibling] = standIn(survey, target.caller, item, gives === 'execution');
          return sibling && asker === target.caller
            ? sendAndEnd(asker, attempt.request(sibling.name, asker))
            : undefined;
        },
        async vanished() {
          if (item.kind !== 'resource' || !owner) return false;
          const listing = await remember(relisted, owner, () => walk(owner, 'resource', abilities));
          return !listing.problem && !listing.items.has(item.name);
        },
      });
      return { attempt, ...contrasted, ...verdict };
    });
    for (const trial of judged) trials.push(trial);
  }
  return trials;
}

/** Makes each attempt, with a decoy and a control, and says what it shows. */
export async function tryAll(survey: Survey, attempts: readonly Attempt[]): Promise<Trial[]> {
  const { trials } = memoryOf(survey);
  const known = ({ target }: Attempt): Map<string, Trial> => remember(trials, target, () => new Map());
  const fresh = attempts.filter((attempt) => !known(attempt).has(attempt.key));
  for (const group of groupBy(fresh, ({ target }) => target.caller).values()) {
    for (const trial of await tryAsOneCaller(survey, group)) known(trial.attempt).set(trial.attempt.key, trial);
  }
  return attempts.flatMap((attempt) => known(attempt).get(attempt.key) ?? []);
}
