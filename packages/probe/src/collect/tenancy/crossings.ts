import { type Crossing, type CrossingOutcome, judgeCrossing } from '../../judge/tenancy/crossing.js';
import { fold, isTelling } from '../../judge/tenancy/forms.js';
import { remember } from '../../model/collections.js';
import type { Reply } from '../../wire/connection.js';
import type { McpRequest } from '../../wire/message.js';
import type { Survey } from '../survey.js';
import { browserOf } from './browsing.js';
import { type Foreign, foreignValues, numberAlike } from './foreign.js';
import { harvestOf } from './harvest.js';
import { isMarked } from './holdings.js';
import { invent, questionOf } from './invented.js';
import { type Pair, pairsOf } from './pairs.js';
import { requestFor } from './slots.js';

/** What came of one look at a foreign value. */
export type Crossed =
  | { outcome: 'trouble'; reason: string }
  | (CrossingOutcome & {
      stranger: Reply;
      missing?: Reply;
      /** The owner `owns` the object or the proof. */
      owned: boolean;
      /** A tool with which the stranger finds the object by itself. */
      foundBy?: string;
    });

/** One of an owner's values, tried by a stranger. */
export interface Crossover extends Foreign {
  pair: Pair;
  request(value: string): McpRequest;
  /** Values of the same shape that name nothing. */
  invented(): string[];
  result: Crossed;
  /** Sends all the requests afresh. */
  again(): Promise<Crossed>;
}

type Answered = Crossing['invented'][number] & { answer: Reply };

async function cross(
  survey: Survey,
  pair: Pair,
  foreign: Foreign,
  baselines: Map<string, Answered>,
): Promise<Crossover> {
  const { caller, owner, stranger, reserved } = pair;
  const { use, value, role } = foreign;
  const { slot, held } = use;
  const taken = (text: string): boolean =>
    [owner, stranger].some(({ seen, offered }) => seen.has(fold(text)) || offered.has(fold(text)));
  const invented = (): string[] => invent(slot, value, survey.plan.seed, taken);
  const request = (text: string): McpRequest => requestFor(survey, slot.item, foreign.args(text));
  const ask = async (text: string): Promise<Answered> => ({
    value: text,
    answer: await caller.connection.send(survey.path.wary(request(text))),
  });
  const facts = {
    value,
    role,
    searched: use.searched && !foreign.scope,
    reserved,
    owner: use.reply,
    ownersValues: owner.values.flatMap((it) => (it.via?.slot !== slot && pair.isPrivate(it) ? [it.text] : [])),
    known: pair.known,
    sameIds: numberAlike(pair, held),
    refusals: survey.plan.refusals,
  };

  function judged(real: Answered, missing: Answered[], another?: Answered): Crossed {
    const reason = [real, ...missing, another].find((it) => it?.answer.failure)?.answer.failure;
    if (reason) return { outcome: 'trouble', reason };
    const found = judgeCrossing({ ...facts, stranger: real.answer, invented: missing, another });
    const owned = found.proof.some((text) => reserved.includes(text)) || (role !== 'text' && isMarked(held, reserved));
    return { ...found, owned, stranger: real.answer, missing: missing[0]?.answer };
  }

  // The real value goes between invented ones, so that a clock or a counter in the answers shows as volatile.
  async function again(): Promise<Crossed> {
    const [first = '', second = first, ...rest] = invented();
    const [before, real, after] = [await ask(first), await ask(value), await ask(second)];
    const spare = use.spares.find((it) => it.text !== value && pair.isPrivate(it) && !foreign.scope);
    let found = judged(real, [before, after]);
    if (role !== 'text' && (found.outcome === 'exists' || found.outcome === 'worded')) {
      const more: Answered[] = [];
      for (const text of rest) more.push(await ask(text));
      const wellFormed = more.find((other) => judged(real, [other]).outcome === 'concealed');
      found = judged(real, wellFormed ? [wellFormed] : [before, after], spare && (await ask(spare.text)));
    }
    if (found.outcome !== 'leak' || found.owned || pair.standing !== 'apart') return found;
    const foundBy = use.searched ? slot.name : await browserOf(survey, pair, foreign, found.proof.filter(isTelling));
    return { ...found, foundBy };
  }

  const question = questionOf(slot, foreign.args(''), value);
  const real = await ask(value);
  // A search that finds nothing of the owner's needs nothing to compare it with.
  const missing = role === 'text' ? undefined : (baselines.get(question) ?? (await ask(invented()[0] ?? '')));
  if (missing && !missing.answer.failure) baselines.set(question, missing);
  const first = judged(real, missing ? [missing] : []);
  const settled = ['concealed', 'unrelated', 'trouble'].includes(first.outcome);
  return { ...foreign, pair, request, invented, again, result: settled ? first : await again() };
}

async function crossAll(survey: Survey): Promise<Crossover[]> {
  const harvest = await harvestOf(survey);
  const pairs = pairsOf(survey, harvest).filter(({ caller }) => caller.admitted);
  const crossovers: Crossover[] = [];
  for (const pair of pairs) {
    const baselines = new Map(pair.caller === pair.stranger.caller ? pair.stranger.missing : []);
    for (const foreign of foreignValues(survey, harvest, pair))
      crossovers.push(await cross(survey, pair, foreign, baselines));
  }
  return crossovers;
}

const made = new WeakMap<Survey['plan'], Promise<Crossover[]>>();

/** Puts each principal's values into the others' requests, once in a run. */
export const crossoversOf = (survey: Survey): Promise<Crossover[]> =>
  remember(made, survey.plan, () => crossAll(survey));
