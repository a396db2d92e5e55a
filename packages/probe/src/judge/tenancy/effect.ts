import { isObject, members } from '../../model/json.js';
import type { Exchange } from '../../model/result.js';
import { payloadsOf, refused } from '../answer.js';
import { differences, masking, outline, shapeOf } from '../compare.js';
import { echoOf } from './crossing.js';
import { fold, holds } from './forms.js';
import { receivedIn, valuesIn } from './values.js';

/** A call with an argument that only the owner's schema shows, and the calls to compare it with. */
export interface Effects {
  /** The name and value of the argument, and of the invented one, which an answer may echo. */
  names: readonly string[];
  /** The caller's answer with the argument. */
  tried: Exchange;
  /** The caller's answers with what its own schema allows, and with an invented name or value. */
  baselines: readonly Exchange[];
  /** The owner's answer with the argument, and without. */
  owner: { with: Exchange; without: Exchange };
  /** What only the owner was given elsewhere. */
  ownersValues: readonly string[];
  refusals: readonly RegExp[];
}

/** `inert`: it does something for the owner and nothing for the caller. `untested`: it shows nothing for either. */
export interface EffectOutcome {
  outcome: 'inert' | 'untested' | 'acts' | 'worded';
  proof: string[];
}

const PROOF_SHOWN = 3;

const keysIn = (exchange: Exchange): string[] =>
  members(payloadsOf(exchange)).flatMap(([, value]) => (isObject(value) ? Object.keys(value) : []));

/** The keys, labels and values in an answer that none of some others holds. */
function addedTo(answer: Exchange, others: readonly Exchange[]): string[] {
  const before = others.map(receivedIn).join(' | ');
  const terms = [...keysIn(answer), ...valuesIn(answer).flatMap(({ key, text }) => [key, text])];
  return [...new Set(terms)].filter((text) => text.length > 2 && !holds(before, fold(text)));
}

const recordCount = (exchange: Exchange): number => new Set(valuesIn(exchange).map(({ record }) => record)).size;

/** Whether an argument does for a caller what it does for the owner. */
export function judgeEffect({ names, tried, baselines, owner, ownersValues, refusals }: Effects): EffectOutcome {
  const mask = masking(names);
  const same = (answer: Exchange, others: readonly Exchange[]): boolean =>
    others.some((other) => differences(shapeOf(answer, mask), [shapeOf(other, mask)]).length === 0);
  const works = !refused(owner.with, refusals) && !same(owner.with, [owner.without]);
  const nothing: EffectOutcome = { outcome: works ? 'inert' : 'untested', proof: [] };
  const served = baselines.filter((baseline) => !refused(baseline, refusals));
  // A refusal is the argument's only where the call works without it, and works with it for the owner.
  if (refused(tried, refusals))
    return { outcome: served.length > 0 && !refused(owner.with, refusals) ? 'inert' : 'untested', proof: [] };
  if (same(tried, baselines)) return nothing;

  const isEcho = echoOf(tried);
  const added = addedTo(tried, served);
  const owners = new Set([...(works ? addedTo(owner.with, [owner.without]) : []), ...ownersValues].map(fold));
  // A key that repeats the argument's name is still new: `salary`, for `fields: salary`.
  const keys = new Set(keysIn(tried));
  const proof = added.filter(
    (text) => owners.has(fold(text)) && (!isEcho(text) || (keys.has(text) && text !== names[0])),
  );
  if (proof.length > 0) return { outcome: 'acts', proof: proof.slice(0, PROOF_SHOWN) };

  const blurred = outline(shapeOf(tried, mask));
  if (served.some((baseline) => outline(shapeOf(baseline, mask)) === blurred)) return nothing;
  // An answer that names the argument where the owner's does not is telling the caller that it was left out.
  const tells = (answer: Exchange): boolean =>
    names.slice(0, 2).some((name) => name.length > 2 && holds(receivedIn(answer), fold(name)));
  const remarks = tells(tried) && !tells(owner.with);
  const growth = (answer: Exchange, others: readonly Exchange[]): number =>
    recordCount(answer) - Math.max(0, ...others.map(recordCount));
  const likeOwners = works && keys.size > 0 && [...keys].every((key) => keysIn(owner.with).includes(key));
  const grows = works && growth(tried, served) > 0 && growth(owner.with, [owner.without]) > 0;
  if (!remarks && (grows || likeOwners) && added.length > 0)
    return { outcome: 'acts', proof: added.filter((text) => !isEcho(text)).slice(0, 1) };
  const keepsAll = served.some((baseline) => addedTo(baseline, [tried]).every((text) => /\d/.test(text)));
  return remarks && keepsAll ? nothing : { outcome: 'worded', proof: [] };
}
