import { refused } from '../../judge/answer.js';
import { masking, outline, type Shape, shapeOf } from '../../judge/compare.js';
import { echoOf } from '../../judge/tenancy/crossing.js';
import { fold, formOf, isTelling } from '../../judge/tenancy/forms.js';
import { namesId, nounsIn, shareNoun } from '../../judge/tenancy/names.js';
import { valuesIn } from '../../judge/tenancy/values.js';
import { dig, type JsonObject } from '../../model/json.js';
import { matcher } from '../../model/patterns.js';
import type { Reply } from '../../wire/connection.js';
import type { Survey } from '../survey.js';
import { type Candidate, candidatesFor } from './candidates.js';
import type { Harvest, Harvester } from './harvest.js';
import { alsoHeld, type Held, type Holdings, isSmall, type Missing, namesShared, type Use } from './holdings.js';
import { fragmentOf, invent, questionOf } from './invented.js';
import { fits, isScope, isSearch, MATCHED } from './matching.js';
import { fill, optionsOf, plainArguments, requestFor, type Slot, slotsOf, valueAt } from './slots.js';
import { needsValue } from './sources.js';

/** The action that takes an id, where one tool has several. */
const READS_ONE = /^(get|read|show|view|fetch|describe|detail)/i;

/** Whether a value goes into a slot as text to search for. */
export const searches = (slot: Slot, { held, score }: Candidate): boolean =>
  isSearch(slot) || (score < MATCHED && formOf(held.text) === 'phrase');

/** The arguments that go with a value in a slot: what stands beside the value, or else the caller's best. */
export function argumentsFor(
  harvester: Harvest & { survey: Survey },
  holder: Holdings,
  slot: Slot,
  { held, spares }: Candidate,
): JsonObject {
  const { survey } = harvester;
  let args = plainArguments(survey, slot.item, holder.caller);
  const beside = new Set(held.record.map(({ text }) => text));
  // An object's own title stands beside its id too, and does not name its parent.
  const near = ({ text }: Held): number =>
    Number((beside.has(text) && formOf(text) !== 'phrase') || text === held.via?.held.text);
  for (const other of slot.item ? slotsOf(slot.item, holder.caller) : []) {
    if (!other.required || dig(survey.plan.arguments, slot.name, ...other.path) !== undefined) continue;
    const about = nounsIn(`${held.key} ${held.parent} ${held.source} ${Object.values(held.via?.args ?? {})}`);
    const option =
      optionsOf(other).find((it) => beside.has(String(it)) || shareNoun(nounsIn(String(it)), about)) ??
      optionsOf(other).find((it) => namesId(slot.key) && READS_ONE.test(String(it)));
    const [best] = (needsValue(other) && other.key !== slot.key ? candidatesFor(harvester, holder, other) : [])
      .filter(({ score }) => score >= MATCHED)
      .flatMap(({ held: first, spares }) => [first, ...spares])
      .filter(({ text }) => text !== held.text || isSmall(text))
      .sort((a, b) => near(b) - near(a));
    // Two ids that no name tells apart, such as the left and right of a comparison, are of one kind.
    const twin = other !== slot && needsValue(other) && namesId(other.key) ? (spares[0] ?? held) : undefined;
    const value =
      option ?? (isSearch(other) ? undefined : (best ?? (twin && fits(other, twin.text) ? twin : undefined))?.text);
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
  const personal = isScope(slot) && !slot.required && holder.personal.some(({ item }) => item === slot.item);
  if (personal || holder.values.some(isOwn)) return true;

  const question = questionOf(slot, fill(args, slot, ''), sent);
  const like = ({ value, answer }: Missing): boolean => {
    const mask = masking([sent, value]);
    const [real, invented] = [shapeOf(reply, mask), shapeOf(answer, mask)];
    // Numbers may be a clock's or a counter's, but a count of none is not.
    const zeros = (shape: Shape): number => [...shape.values()].filter((text) => text === '0').length;
    return outline(real) === outline(invented) && zeros(real) === zeros(invented);
  };
  if ([...holder.missing.values()].some((missing) => missing.slot === slot && like(missing))) return false;
  // A slot that refuses one caller's invented value looks values up for all.
  const looksUp = others.some((other) =>
    [...other.missing.values()].some((it) => it.slot === slot && refused(it.answer, survey.plan.refusals)),
  );
  if (looksUp || holder.missing.has(question)) return true;

  const [value = ''] = invent(slot, sent, survey.plan.seed, (text) => holder.seen.has(fold(text)));
  const answer = await harvester.ask(holder, slot.name, requestFor(survey, slot.item, fill(args, slot, value)));
  if (answer) holder.missing.set(question, { slot, value, answer });
  return answer !== undefined && !like({ slot, value, answer });
}

/** Tries a value in a slot, and harvests the answer if it is served. */
export async function tryOut(
  harvester: Harvester,
  holder: Holdings,
  slot: Slot,
  candidate: Candidate,
): Promise<boolean> {
  const { held, spares, score } = candidate;
  const searched = searches(slot, candidate);
  const args = fill(
    argumentsFor(harvester, holder, slot, candidate),
    slot,
    searched ? fragmentOf(held.text) : held.text,
  );
  const reply = await harvester.ask(holder, slot.name, requestFor(harvester.survey, slot.item, args));
  if (!reply) return false;
  const use: Use = { item: slot.item, slot, held, spares, args, reply, searched, matched: score >= MATCHED };
  if (!(await gives(harvester, holder, use, reply))) return false;
  holder.uses.push(use);
  harvester.keep(holder, reply, { source: slot.name, via: use, offered: searched ? 'search' : undefined });
  return true;
}
