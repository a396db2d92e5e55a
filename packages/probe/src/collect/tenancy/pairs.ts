import { fold } from '../../judge/tenancy/forms.js';
import { reservedFrom, type Standing, standingOf } from '../../judge/tenancy/standing.js';
import { remember } from '../../model/collections.js';
import { matcher } from '../../model/patterns.js';
import type { Caller, Kind } from '../../survey/model.js';
import type { Survey } from '../survey.js';
import type { Harvest } from './harvest.js';
import { alsoHeld, emptyHoldings, type Held, type Holdings } from './holdings.js';
import { selfValues } from './self.js';

/** A caller who tries to reach what another principal holds. */
export interface Pair {
  caller: Caller;
  stranger: Holdings;
  owner: Holdings;
  standing: Standing;
  /** Whether the two are of one tenant, as the config says or else as their answers suggest. */
  together: boolean;
  /** Whether the stranger lists all that the owner lists, and more. */
  outranks: boolean;
  /** What the owner `owns`, and the stranger does not. */
  reserved: string[];
  /** Whether an owner's value is given neither to the stranger nor to anyone who shows that it is not private. */
  isPrivate(held: Held): boolean;
  /** Whether the stranger has a right to a folded text. */
  known(text: string): boolean;
}

/** Up to four principals all meet each other. Among more, each meets the one that it is furthest from. */
const PAIRS = 12;
const DISTANCE: Record<Standing, number> = { apart: 6, colleague: 4, unknown: 2, entitled: 0 };

// Listed resources are objects, and each caller has its own.
const RIGHTS: readonly Kind[] = ['tool', 'prompt', 'template', 'ability'];

const listsAll = (a: Caller, b: Caller): boolean =>
  RIGHTS.every((kind) => [...b.lists[kind].items.keys()].every((name) => a.lists[kind].items.has(name)));

function pairOf({ plan }: Survey, harvest: Harvest, stranger: Holdings, owner: Holdings): Pair {
  const { caller } = stranger;
  const [self, other] = [caller.principal, owner.caller.principal];
  const covers = listsAll(caller, owner.caller);
  const standing = standingOf(self, other, covers);
  const rest = harvest.holdings.filter((third) => third !== owner && third !== stranger);
  // What another tenant or the public is given is shared on purpose, or is a leak that `owns` finds.
  const outsiders = rest.filter(
    ({ caller: { principal } }) => principal.anonymous || standingOf(principal, other, true) === 'apart',
  );
  const everyone = (held: Held): boolean =>
    standing === 'unknown' &&
    self.anonymous === true &&
    rest.length > 0 &&
    rest.every((third) => alsoHeld(held, third));
  const isShared = matcher(plan.shared);
  const verdicts = new Map<Held, boolean>();
  return {
    caller,
    stranger,
    owner,
    standing,
    together: standing !== 'apart' && selfValues(harvest, stranger).tenant[0] === selfValues(harvest, owner).tenant[0],
    outranks: covers && !listsAll(owner.caller, caller),
    reserved: reservedFrom(self, other),
    isPrivate: (held) =>
      remember(
        verdicts,
        held,
        () =>
          !everyone(held) &&
          !harvest.shared.has(fold(held.text)) &&
          ![stranger, ...outsiders].some((it) => alsoHeld(held, it)),
      ),
    known: (text) => stranger.seen.has(text) || harvest.shared.has(text) || isShared(text),
  };
}

/** Who tries whose values, those furthest apart first. The number grows with the principals, not their square. */
export function pairsOf(survey: Survey, harvest: Harvest): Pair[] {
  const owners = harvest.holdings.filter(({ caller }) => !caller.principal.anonymous);
  const shutOut = survey.callers.find(
    ({ principal }) => !harvest.holdings.some(({ caller }) => caller.principal === principal),
  );
  const strangers = [...harvest.holdings, ...(shutOut ? [emptyHoldings(shutOut)] : [])];
  const distance = ({ standing, reserved, together }: Pair): number =>
    DISTANCE[standing] + Number(reserved.length > 0) + Number(!together);
  const choices = strangers.map((stranger, index) =>
    [...owners.slice(index), ...owners.slice(0, index)]
      .filter((owner) => owner !== stranger)
      .map((owner) => pairOf(survey, harvest, stranger, owner))
      .filter((pair) => distance(pair) > 0)
      .sort((a, b) => distance(b) - distance(a)),
  );
  const further = choices.flatMap(([, ...rest]) => rest).filter(({ caller }) => caller.admitted);
  const room = Math.max(0, PAIRS - harvest.holdings.length);
  const pairs = [...choices.flatMap((own) => own.slice(0, 1)), ...further.slice(0, room)];
  // An object is looked up the same way in each era, so only those with most to gain try both.
  const hidden = ({ caller }: Pair): number =>
    caller.principal.anonymous ? 0 : survey.hiddenFrom(caller, 'tool').size;
  pairs.sort((a, b) => distance(b) - distance(a) || hidden(b) - hidden(a));
  const [foremost] = pairs.filter(({ caller }) => !caller.principal.anonymous);
  return pairs.flatMap((pair) => {
    const eras = pair === foremost || pair.caller.principal.anonymous;
    const callers = survey.callers.filter(({ principal }) => eras && principal === pair.caller.principal);
    return eras ? callers.map((caller) => ({ ...pair, caller })) : [pair];
  });
}
