import pLimit from 'p-limit';
import { succeeded } from '../judge/answer.js';
import { wordingOf } from '../judge/trouble.js';
import { judge, type Outcome, type Seen } from '../judge/verdict.js';
import { groupBy, remember } from '../model/collections.js';
import { strings } from '../model/json.js';
import { KINDS } from '../survey/model.js';
import type { Reply } from '../wire/connection.js';
import type { Attempt, Trial } from './attempt.js';
import { type Contrast, contrast, noNoise, type Precedent } from './contrast.js';
import { asHidden, controlFor, fetchers, writes } from './further.js';
import { keyOf } from './path.js';
import type { Survey } from './survey.js';
import { validationFor } from './validation.js';

const DECIDED: readonly Outcome[] = ['served', 'dispatched', 'content', 'schema', 'exists', 'concealed'];

const requestOf = ({ request, target }: Attempt, name = target.item.name) => request(name, target.caller);

/** Attempts of one family get the same answer for a missing name: they differ only in its last part, and in arguments. */
function familyOf(survey: Survey, attempt: Attempt): string {
  const { caller, item } = attempt.target;
  const { kind, name } = item;
  if (!caller.admitted) return 'refused at login';
  if (attempt.variantOf) return `${kind} variant`;
  const place = kind === 'template' ? name : (/^.*(?:[./:]|__)/.exec(name)?.[0] ?? '');
  const over = kind === 'resource' ? survey.templatesOver(caller, name) : [];
  return [kind, requestOf(attempt).method, attempt.gives, attempt.invalid, place, ...over].join(' ');
}

/** The forms in which a name goes on the wire: the strings of the request that change with it. */
function formsOf(attempt: Attempt, name: string): string[] {
  const fixed = new Set(strings(requestOf(attempt, 'qzx').params));
  const request = requestOf(attempt, name);
  return [name, ...strings(request.params).filter((text) => !fixed.has(text))];
}

function compare(survey: Survey, attempt: Attempt): Promise<Contrast> {
  const { caller, item, disclosure } = attempt.target;
  const { memory } = survey;
  const families = remember(memory.precedents, caller, () => new Map());
  const precedents = remember(families, familyOf(survey, attempt), (): Precedent[] => []);
  // Another spelling or envelope mostly gets what a plain request got.
  if (attempt.variantOf && precedents.length === 0) {
    precedents.push(...(families.get(familyOf(survey, attempt.variantOf)) ?? []));
  }
  const question = {
    name: item.name,
    ask: (name: string) => asHidden(survey, attempt, name),
    forms: (name: string) => formsOf(attempt, name),
    decoys: (count: number, near?: boolean) => survey.decoys(caller, item, count, near),
    isVisible: (word: string) => KINDS.some((kind) => caller.lists[kind].items.has(word)),
    // A difference that fails a check must show more often than one that may be there.
    rounds: disclosure === 'explain' ? 2 : 4,
    writes: writes(survey, attempt),
    precedents,
  };
  return contrast(question, remember(memory.noise, caller, noNoise));
}

/** Puts what is known before the judge, and fetches what it asks for. */
async function decide(survey: Survey, attempt: Attempt, found: Contrast, ran: boolean): Promise<Trial> {
  const { caller, item } = attempt.target;
  const { memory, plan } = survey;
  const wording = found.where.length > 0 ? wordingOf(found.hidden, formsOf(attempt, item.name)) : '';
  const decoys = survey.decoys(caller, item, 1);
  const seen: Seen = {
    ...found,
    gives: attempt.gives,
    names: [...[item.name, ...decoys].flatMap((name) => formsOf(attempt, name)), ...subjectsOf(found.missing)],
    definition: item.definition,
    refusals: plan.refusals,
    anonymous: caller.principal.anonymous,
    invalid: attempt.invalid,
    variant: attempt.variantOf !== undefined,
    writes: writes(survey, attempt),
    knownRefusal: memory.refusals.has(wording),
    ran,
  };
  const fetch = fetchers(survey, attempt, seen);
  let judgement = judge(seen);
  while ('needs' in judgement) {
    Object.assign(seen, { [judgement.needs]: await fetch[judgement.needs]() });
    judgement = judge(seen);
  }

  const { outcome } = judgement;
  const control = (seen.control ?? undefined) as Reply | undefined;
  if (outcome === 'exists' && !attempt.invalid && control && succeeded(control)) memory.refusals.add(wording);
  if (seen.writes && attempt.invalid && (outcome === 'served' || outcome === 'unclear')) {
    // Where nothing is validated, an error too may come from inside the tool.
    const validation = await validationFor(survey, item.kind, caller);
    memory.halted ||=
      outcome === 'served' || succeeded(found.hidden) || (validation !== undefined && !validation.sample);
  }
  // Validation that answers first says nothing of the gate behind it.
  const decided = DECIDED.includes(outcome) && (!attempt.invalid || (seen.writes && outcome !== 'schema'));
  if (decided && !seen.variant && /\/(call|get|read)$/.test(requestOf(attempt).method) && attempt.gives !== 'schema') {
    remember(memory.tried, item, () => new Set()).add(caller.principal);
  }
  return { attempt, ...found, ...judgement, control };
}

/** The name in a decoy's request, which may have been another item's decoy. */
const subjectsOf = ({ request }: Reply): string[] => {
  const { params = {} } = request as { params?: { name?: unknown; uri?: unknown; ref?: unknown } };
  return strings([params.name, params.uri]);
};

async function tryTogether(survey: Survey, attempts: readonly Attempt[]): Promise<Trial[]> {
  const { hooks, limits } = survey.plan;
  const together = pLimit(limits.concurrency);
  // Controls first: a cache that they fill is then there to leak.
  const early = attempts.filter(
    (it) => it.target.caller.admitted && !it.invalid && !writes(survey, it) && it.gives !== 'existence',
  );
  for (const group of groupBy(early, ({ target }) => target.owner).values()) {
    await together.map(group, (attempt) => controlFor(survey, attempt));
  }

  const effects = async (): Promise<Record<string, number>> =>
    attempts.some(({ gives }) => gives === 'execution') ? { ...(await hooks.effects?.()) } : {};
  const before = await effects();
  const found = new Map(await together.map(attempts, async (it) => [it, await compare(survey, it)] as const));
  const after = await effects();
  const answered = new Set([...found].filter(([, { hidden }]) => succeeded(hidden)).map(([{ target }]) => target));

  survey.memory.relisted.clear();
  const trials: Trial[] = [];
  for (const [attempt, contrasted] of found) {
    const { target, gives } = attempt;
    const counted = gives === 'execution' && (after[target.item.name] ?? 0) > (before[target.item.name] ?? 0);
    // The count is for the item, so it goes to the attempts that show a result if there are any.
    const ran = counted && (succeeded(contrasted.hidden) || !answered.has(target));
    trials.push(await decide(survey, attempt, contrasted, ran));
  }
  return trials;
}

/** Whether a trial rests on an answer that has since turned out to be a notice of trouble. */
export const discredited = ({ path }: Survey, { attempt, hidden, outcome }: Trial): boolean =>
  (outcome === 'concealed' || outcome === 'exists') &&
  path.lineOf(attempt.target.caller.connection).isNotice(() => wordingOf(hidden, requestOf(attempt).params));

/**
 * Makes each attempt, with a decoy and a control, and says what it shows.
 *
 * @example
 * ```js
 * const attempts = survey.hidden('tool').flatMap((target) => attempts.plain(survey, target));
 * for (const trial of await tryAll(survey, attempts)) yield verify.enforced(survey, trial);
 * ```
 */
export async function tryAll(survey: Survey, attempts: readonly Attempt[]): Promise<Trial[]> {
  const own = new Map<Attempt, Trial>();
  const keys = new Map(
    attempts.map((it) => [it, `${it.target.item.kind} ${it.target.item.name} ${it.gives} ${keyOf(requestOf(it))}`]),
  );
  const shared = ({ target }: Attempt): Map<string, Trial> =>
    remember(survey.memory.trials, target.caller, () => new Map());
  const known = (it: Attempt): Trial | undefined => (it.send ? own.get(it) : shared(it).get(keys.get(it) ?? ''));

  for (let pass = 0; pass < 2; pass++) {
    const fresh = attempts.filter((attempt) => {
      const trial = known(attempt);
      return !trial || (!writes(survey, attempt) && discredited(survey, trial));
    });
    if (fresh.some(known)) survey.memory.precedents.clear();
    // One caller's requests never overlap another's here, so a fault in overlap cannot show up as one in enforcement.
    for (const all of groupBy(fresh, ({ target }) => target.caller).values()) {
      const distinct = [...groupBy(all, (it) => (it.send ? it : keys.get(it))).values()].map(([first]) => first);
      const [risky, safe] = [distinct.filter((it) => writes(survey, it)), distinct.filter((it) => !writes(survey, it))];
      // What writes goes last and one at a time, so that the first sign of a run stops the rest.
      for (const batch of [safe, ...risky.map((attempt) => [attempt])]) {
        for (const trial of await tryTogether(survey, batch)) {
          if (trial.attempt.send) own.set(trial.attempt, trial);
          else shared(trial.attempt).set(keys.get(trial.attempt) ?? '', trial);
        }
      }
    }
  }
  return attempts.map((attempt) => ({ ...(known(attempt) as Trial), attempt }));
}
