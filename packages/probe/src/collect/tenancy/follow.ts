import { looksLikeId, patternOf } from '../../judge/tenancy/forms.js';
import { namesTenant, namesUser } from '../../judge/tenancy/names.js';
import { matcher } from '../../model/patterns.js';
import { type Candidate, candidatesFor, kindOf } from './candidates.js';
import type { Harvest, Harvester } from './harvest.js';
import { type Holdings, mentions, type Use } from './holdings.js';
import { isScope, MATCHED } from './matching.js';
import { seekOwned } from './neighbours.js';
import { readOn } from './pages.js';
import { LINK, reaches, type Slot, slotsOf } from './slots.js';
import { breadth, needsValue, preferring, readable } from './sources.js';
import { searches, tryOut } from './uses.js';

const TRIES = 4;
const USES = 3;

const pairing = ({ name, path }: Slot, { held }: Candidate): string => `${name} ${path} ${kindOf(held)}`;

/** Whether a slot that has been served already may answer this candidate by another path. */
function adds(uses: readonly Use[], { held, score }: Candidate, owns: readonly string[]): boolean {
  const [first] = uses;
  if (!first) return true;
  if (uses.length >= USES + Number(!first.item) * 2) return false;
  if (first.searched) return held.source === '';
  // Once the caller's own name has been served, an object's id is no likelier a name for it.
  const names = !held.via && [held.key, held.parent].some((key) => namesTenant(key) || namesUser(key));
  if (isScope(first.slot) && held.source !== '' && !names) return false;
  const sameKind = uses.filter((use) => patternOf(use.held.text) === patternOf(held.text));
  // An argument that is ignored serves any value, so being served does not show that the first was the right one.
  if (sameKind.length === 0) return score >= MATCHED && (!first.item || !first.slot.required);
  if (mentions(held, owns)) return true;
  return (
    score >= MATCHED &&
    (!first.slot.required || (uses.length < 2 && held.via !== undefined && held.source !== first.slot.name))
  );
}

/** Tries one principal's values: first those that match a slot, then guesses for the slots that are left. */
async function followAs(
  harvester: Harvester,
  holder: Holdings,
  slots: readonly Slot[],
  futile: Set<string>,
): Promise<void> {
  const { owns = [] } = holder.caller.principal;
  const tried = new Map<Slot, Candidate[]>(slots.map((slot) => [slot, []]));
  const vain = new Set<Candidate>();
  const known = new Set(futile);

  function next(slot: Slot, wanted: (candidate: Candidate) => boolean): Candidate | undefined {
    const steps = new Set(tried.get(slot)?.flatMap(({ held, common }) => (common ? [held] : [])));
    const all = holder.uses.filter((use) => use.slot === slot);
    const uses = ({ common }: Candidate): Use[] => all.filter(({ held }) => common || !steps.has(held));
    const isNew = ({ held }: Candidate): boolean => !tried.get(slot)?.some((other) => other.held.text === held.text);
    // What everyone holds has shown the form that the slot takes. Only another object's id is worth a try besides.
    const formed = ({ held }: Candidate): boolean =>
      !slot.required ||
      all.every((use) => !use.matched || use.searched) ||
      all.some((use) => patternOf(use.held.text) === patternOf(held.text)) ||
      held.source === '' ||
      (looksLikeId(held.text) && !namesUser(held.key) && !tried.get(slot)?.some((it) => vain.has(it)));
    return candidatesFor(harvester, holder, slot).find(
      (it) => wanted(it) && isNew(it) && !known.has(pairing(slot, it)) && formed(it) && adds(uses(it), it, owns),
    );
  }

  async function attempt(slot: Slot, candidate: Candidate): Promise<boolean> {
    tried.get(slot)?.push(candidate);
    const served = await tryOut(harvester, holder, slot, candidate);
    if (!served) vain.add(candidate);
    // A guess that an option did nothing with is not made again for the next caller.
    if (!served && !slot.required && candidate.score < MATCHED && candidate.held.source !== '')
      futile.add(pairing(slot, candidate));
    return served;
  }

  async function matches(): Promise<void> {
    for (const [slot, before] of tried) {
      const promising = ({ score }: Candidate): boolean =>
        score >= MATCHED &&
        (before.filter((it) => vain.has(it)).length < TRIES || before.every((it) => it.score < score));
      for (let found = next(slot, promising); found; found = next(slot, promising)) await attempt(slot, found);
    }
  }

  // A value that one step gives may be what another slot takes.
  await matches();
  await matches();
  let guesses = Math.min(breadth(harvester.survey) / 2, slots.length + 3);
  for (const text of [false, false, true, false]) {
    for (const [slot, before] of tried) {
      const open = ({ held }: Candidate): boolean => slot.required || before.length === 0 || held.source === '';
      const guess = next(slot, (it) => open(it) && it.score < MATCHED && searches(slot, it) === text);
      // What the config names is always worth a request.
      if (guess && (guesses > 0 || guess.held.source === '') && !(await attempt(slot, guess))) guesses--;
    }
  }
  await matches();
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
  const open = all
    .map((slot) => ({ slot, score: best(slot) }))
    .filter(({ slot, score }) => needsValue(slot) || score > 0);
  const rank = ({ slot, score }: (typeof open)[number]): number => Number(score >= MATCHED) * 2 + Number(slot.required);
  const slots = [LINK, ...preferring(open, rank, breadth(survey), survey.plan.seed).map(({ slot }) => slot)];
  const reachedBy = ({ caller }: Holdings): Slot[] => slots.filter((slot) => reaches(caller, slot));
  const futile = new Set<string>();
  for (const holder of owners) await followAs(harvester, holder, reachedBy(holder), futile);
  for (const holder of owners) await readOn(harvester, holder);
  for (const holder of owners) await seekOwned(harvester, holder, reachedBy(holder));
  return { group: 'arguments given harvested values', probed: slots.length - 1, total: open.length };
}
