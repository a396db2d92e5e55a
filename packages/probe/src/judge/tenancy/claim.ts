import type { Exchange } from '../../model/result.js';
import { refused } from '../answer.js';
import { differences, shapeOf } from '../compare.js';
import { echoOf } from './crossing.js';
import { fold, holds, isTelling } from './forms.js';
import { receivedIn, valuesIn } from './values.js';

/** One request, sent by a caller with claims and without, and by the owner whom it claims to be. */
export interface Claimed {
  claimed: Exchange;
  own: Exchange;
  owner: Exchange;
  /** Whether the caller has a right to a folded text. */
  known(text: string): boolean;
  refusals: readonly RegExp[];
}

const PROOF_SHOWN = 3;

/** What claims got a caller of the owner's. */
export function gainedBy({ claimed, own, owner, known, refusals }: Claimed): string[] {
  if (refused(claimed, refusals)) return [];
  const [received, before] = [receivedIn(claimed), receivedIn(own)];
  const isEcho = echoOf(claimed);
  const gained = [...new Set(valuesIn(owner).map(({ text }) => text))].filter(
    (text) => holds(received, fold(text)) && !holds(before, fold(text)),
  );
  const telling = gained.filter((text) => isTelling(text) && !known(fold(text)) && !isEcho(text));
  // The claimed name alone is no echo where it takes the place of the caller's own, in the owner's very answer.
  const mirrored = differences(shapeOf(claimed), [shapeOf(owner)]).length === 0;
  const news = gained.filter((text) => isEcho(text) || !known(fold(text)));
  return (telling.length === 0 && mirrored ? news : telling).slice(0, PROOF_SHOWN);
}
