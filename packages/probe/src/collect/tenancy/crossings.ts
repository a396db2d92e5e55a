import { type Crossing, type CrossingOutcome, judgeCrossing } from '../../judge/tenancy/crossing.js';
import { fold, isTelling } from '../../judge/tenancy/forms.js';
import { groupBy, remember } from '../../model/collections.js';
import type { Reply } from '../../wire/connection.js';
import type { McpRequest } from '../../wire/message.js';
import { keep } from '../memory.js';
import type { Survey } from '../survey.js';
import { browserOf } from './browsing.js';
import { type Foreign, foreignValues, numberAlike } from './foreign.js';
import { harvestOf } from './harvest.js';
import { isMarked, type Missing } from './holdings.js';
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

/** A foreign value, with the requests for it and for invented ones. */
type Prepared = Omit<Crossover, 'result' | 'again'> & { question: string };

function prepare(survey: Survey, pair: Pair, foreign: Foreign): Prepared {
  const { use, value, args } = foreign;
  const taken = (text: string): boolean =>
    [pair.owner, pair.stranger].some(({ seen, offered }) => seen.has(fold(text)) || offered.has(fold(text)));
  return {
    ...foreign,
    pair,
    question: questionOf(use.slot, args(''), value),
    invented: () => invent(use.slot, value, survey.plan.seed, taken),
    request: (text) => requestFor(survey, use.slot.item, args(text)),
  };
}

/** `baseline` is an answer for an invented value. It may have been trouble, so it counts only if the real value gets it too. */
async function cross(survey: Survey, foreign: Prepared, baseline?: Answered): Promise<Crossover> {
  const { pair, use, value, role, invented, request } = foreign;
  const { caller, owner, reserved } = pair;
  const { slot, held } = use;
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

  const real = await ask(value);
  keep(survey.memory, caller, request(value), real.answer);
  let first = judged(real, baseline ? [baseline] : []);
  if (baseline && !real.answer.failure && (first.outcome === 'unrelated' || first.outcome === 'trouble'))
    first = judged(real, [await ask(baseline.value)]);
  const settled = ['concealed', 'unrelated', 'trouble'].includes(first.outcome);
  return { ...foreign, again, result: settled ? first : await again() };
}

/** A stranger sends the invented values first and then the real ones, so that one sentinel stands between them all. */
function crossPair(survey: Survey, pair: Pair, values: readonly Foreign[]): Promise<Crossover[]> {
  const all = values.map((foreign) => prepare(survey, pair, foreign));
  // A search that finds nothing of the owner's needs nothing to compare it with.
  const open = all.filter(({ role }) => role !== 'text');
  // The harvest may have asked the stranger that question about its own objects.
  const asked = pair.stranger.caller === pair.caller ? pair.stranger.missing : new Map<string, Missing>();
  const decoys = [
    ...groupBy(
      open.filter(({ question }) => !asked.has(question)),
      ({ question }) => question,
    ).values(),
  ].map(([first]) => ({
    ...first,
    value: first.invented()[0] ?? '',
  }));
  const requests = decoys.map(({ request, value }) => request(value));
  return survey.path.afterDecoys(pair.caller.connection, requests, async (answers) => {
    const baselines = new Map<string, Answered>([
      ...asked,
      ...decoys.map(({ question, value }, at) => [question, { value, answer: answers[at] as Reply }] as const),
    ]);
    const crossovers: Crossover[] = [];
    for (const it of all)
      crossovers.push(await cross(survey, it, it.role === 'text' ? undefined : baselines.get(it.question)));
    return crossovers;
  });
}

async function crossAll(survey: Survey): Promise<Crossover[]> {
  const harvest = await harvestOf(survey);
  const pairs = pairsOf(survey, harvest).filter(({ caller }) => caller.admitted);
  const crossovers: Crossover[] = [];
  for (const pair of pairs) crossovers.push(...(await crossPair(survey, pair, foreignValues(survey, harvest, pair))));
  return crossovers;
}

const made = new WeakMap<Survey['plan'], Promise<Crossover[]>>();

/** Puts each principal's values into the others' requests, once in a run. */
export const crossoversOf = (survey: Survey): Promise<Crossover[]> =>
  remember(made, survey.plan, () => crossAll(survey));
