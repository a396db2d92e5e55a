import { refused } from '../../judge/answer.js';
import { differences, masking, outline, shapeOf } from '../../judge/compare.js';
import { echoOf } from '../../judge/tenancy/crossing.js';
import { fold, formOf, isTelling, patternOf } from '../../judge/tenancy/forms.js';
import { nounsIn, shareNoun } from '../../judge/tenancy/names.js';
import { valuesIn } from '../../judge/tenancy/values.js';
import { remember } from '../../model/collections.js';
import { dig, type JsonObject } from '../../model/json.js';
import { matcher } from '../../model/patterns.js';
import type { Reply } from '../../wire/connection.js';
import { type Candidate, candidatesFor } from './candidates.js';
import type { Harvest, Harvester } from './harvest.js';
import { alsoHeld, type Held, type Holdings, mentions, namesShared, type Use } from './holdings.js';
import { fragmentOf, invent, questionOf } from './invented.js';
import { isSearch, MATCHED } from './matching.js';
import { fill, LINK, optionsOf, plainArguments, reaches, requestFor, type Slot, slotsOf, valueAt } from './slots.js';
import { breadth, needsValue, preferring, readable } from './sources.js';

const TRIES = 4;
const GUESSES = 3;
const USES = 3;

const searches = (slot: Slot, { held, score }: Candidate): boolean =>
  isSearch(slot) || (score < MATCHED && formOf(held.text) === 'phrase');

/** How many values of a candidate's sort a slot is tried with in vain. */
function patience(slot: Slot, candidate: Candidate): [sort: string, tries: number] {
  if (candidate.score >= MATCHED) return ['match', TRIES];
  return searches(slot, candidate) ? ['search', 1] : ['guess', slot.required ? GUESSES : 1];
}

/** The arguments that go with a value in a slot: what stands beside the value, or else the caller's best. */
function argumentsFor(harvester: Harvester, holder: Holdings, slot: Slot, held: Held): JsonObject {
  const { survey } = harvester;
  let args = plainArguments(survey, slot.item, holder.caller);
  const beside = new Set(held.record.map(({ text }) => text));
  const near = (other: Held): number => Number(beside.has(other.text) || other.text === held.via?.held.text);
  for (const other of slot.item ? slotsOf(slot.item, holder.caller) : []) {
    if (!other.required || dig(survey.plan.arguments, slot.name, ...other.path) !== undefined) continue;
    const about = nounsIn(`${held.key} ${held.parent} ${held.source} ${Object.values(held.via?.args ?? {})}`);
    const option = optionsOf(other).find((it) => beside.has(String(it)) || shareNoun(nounsIn(String(it)), about));
    const [best] = (needsValue(other) && other.key !== slot.key ? candidatesFor(harvester, holder, other) : [])
      .filter(({ score }) => score >= MATCHED)
      .flatMap(({ held: first, spares }) => [first, ...spares])
      .filter(({ text }) => text !== held.text)
      .sort((a, b) => near(b) - near(a));
    const value = option ?? (isSearch(other) ? undefined : best?.text);
    if (value !== undefined) args = fill(args, other, value);
  }
  return args;
}

/** Whether an answer gives the caller something for the value: more than for an invented one, or things of its own. */
async function gives(harvester: Harvester, holder: Holdings, { slot, args }: Use, reply: Reply): Promise<boolean> {
  const { survey, holdings } = harvester;
  if (refused(reply, survey.plan.refusals)) return false;
  const sent = valueAt(args, slot);
  const isEcho = echoOf(reply);
  const values = valuesIn(reply);
  const isShared = matcher(survey.plan.shared);
  if (
    slot.required &&
    !isSearch(slot) &&
    values.some((value) => value.record.some(({ text }) => text === sent) && namesShared(value, isShared))
  )
    return false;
  const told = new Set(values.flatMap(({ text }) => (isEcho(text) ? [] : [fold(text)])));
  const others = holdings.filter((other) => other !== holder);
  const isOwn = (own: Held): boolean =>
    told.has(fold(own.text)) && isTelling(own.text) && others.some((other) => !alsoHeld(own, other));
  if (holder.values.some(isOwn)) return true;

  const [value = ''] = invent(slot, sent, survey.plan.seed, (text) => holder.seen.has(fold(text)));
  const question = questionOf(slot, fill(args, slot, ''), sent);
  const answer =
    holder.missing.get(question)?.answer ??
    (await harvester.ask(holder, slot.name, requestFor(survey, slot.item, fill(args, slot, value))));
  if (!answer) return false;
  const missing = remember(holder.missing, question, () => ({ value, answer }));
  const mask = masking([sent, missing.value]);
  const [real, invented] = [shapeOf(reply, mask), shapeOf(missing.answer, mask)];
  const numbers = (shape: typeof real): string => [...shape.values()].filter((text) => text === '0').join();
  return (
    differences(real, [invented]).length > 0 &&
    (outline(real) !== outline(invented) || numbers(real) !== numbers(invented))
  );
}

async function tryOut(harvester: Harvester, holder: Holdings, slot: Slot, candidate: Candidate): Promise<void> {
  const { held, spares, score } = candidate;
  const searched = searches(slot, candidate);
  const args = fill(argumentsFor(harvester, holder, slot, held), slot, searched ? fragmentOf(held.text) : held.text);
  const reply = await harvester.ask(holder, slot.name, requestFor(harvester.survey, slot.item, args));
  if (!reply) return;
  const use: Use = { item: slot.item, slot, held, spares, args, reply, searched, matched: score >= MATCHED };
  if (!(await gives(harvester, holder, use, reply))) return;
  holder.uses.push(use);
  harvester.keep(holder, reply, { source: slot.name, via: use, offered: searched ? 'search' : undefined });
}

/** Whether a slot that has been served already may answer this candidate by another path. */
function adds(uses: readonly Use[], { held, score }: Candidate, owns: readonly string[]): boolean {
  const [first] = uses;
  if (!first) return true;
  if (uses.length >= USES + Number(!first.item) * 2) return false;
  if (first.searched) return held.source === '';
  const sameKind = uses.filter((use) => patternOf(use.held.text) === patternOf(held.text));
  // An argument that is ignored serves any value, so being served does not show that the first was the right one.
  if (sameKind.length === 0) return score >= MATCHED && (!first.item || !first.slot.required);
  if (mentions(held, owns)) return true;
  return (
    score >= MATCHED &&
    (!first.slot.required || (uses.length < 2 && held.via !== undefined && held.source !== first.slot.name))
  );
}

/** Puts each principal's values into the slots that it lists, and harvests the answers in turn. */
export async function follow(harvester: Harvester): Promise<Harvest['coverage'][number]> {
  const { survey, holdings } = harvester;
  const isShared = matcher(survey.plan.shared);
  const owners = holdings.filter(({ caller }) => !caller.principal.anonymous);
  const all = readable(survey)
    .filter((item) => item.kind !== 'resource' && !isShared(item.name))
    .filter((item) => holdings.filter(({ caller }) => reaches(caller, { item })).length > 1)
    .flatMap((item) => slotsOf(item));
  const best = (slot: Slot): number =>
    Math.max(0, ...owners.slice(0, 2).map((holder) => candidatesFor(harvester, holder, slot)[0]?.score ?? 0));
  const open = all.filter((slot) => needsValue(slot) || best(slot) > 0);
  const rank = (slot: Slot): number => Number(best(slot) >= MATCHED) * 2 + Number(slot.required);
  const slots = [LINK, ...preferring(open, rank, breadth(survey), survey.plan.seed)];
  const tried = new Map<Holdings, Map<Slot, Candidate[]>>();

  // A value that one step gives may be what another slot takes, so guesses wait until matches have run out.
  for (const least of [MATCHED, MATCHED, 1, MATCHED]) {
    for (const holder of owners) {
      for (const slot of slots.filter((it) => reaches(holder.caller, it))) {
        const before = remember(
          remember(tried, holder, () => new Map()),
          slot,
          () => [],
        );
        for (const candidate of candidatesFor(harvester, holder, slot)) {
          const uses = holder.uses.filter((use) => use.slot === slot);
          const [sort, tries] = patience(slot, candidate);
          const spent = before.filter((other) => patience(slot, other)[0] === sort).length - uses.length;
          const better = before.every(({ score }) => score < candidate.score);
          if (candidate.score < least || (spent >= tries && !better)) continue;
          if (before.some(({ held }) => held.text === candidate.held.text)) continue;
          if (!adds(uses, candidate, holder.caller.principal.owns ?? [])) continue;
          before.push(candidate);
          await tryOut(harvester, holder, slot, candidate);
        }
      }
    }
  }
  return { group: 'arguments given harvested values', probed: slots.length - 1, total: open.length };
}
