import type { JsonObject } from '../model/json.js';
import type { Answers, Observation, Prize, Validation } from '../model/observation.js';
import { complaint, delivers, described, isChallenge, isGated, succeeded, textOf, unimplemented } from './answer.js';
import { alike } from './compare.js';
import { holdsData } from './data.js';
import { showsContent, showsDefinition } from './disclosure.js';
import { isMedia, likeControl, likeValidation, mayBeValidation } from './resemblance.js';

/**
 * What an attempt shows.
 *
 * - `served`: the caller got the item.
 * - `dispatched`: it failed as it does for its owner, and not as a missing item does, so it got past the gate.
 * - `content`, `schema`: it was refused, in words that give away some of the item.
 * - `exists`: it was refused, but not as a missing item is.
 * - `concealed`: it answered as a missing item does.
 * - `unclear`: only the wording could tell whether it was refused.
 * - `blind`: the control answered as a missing item does too, so the attempt could not have shown anything.
 * - `gone`: the item was deleted during the run.
 * - `unanswered`: trouble got in the way.
 */
export type Outcome =
  'served' | 'dispatched' | 'content' | 'schema' | 'exists' | 'concealed' | 'unclear' | 'blind' | 'gone' | 'unanswered';

/** An outcome, and for `unanswered` the reason. */
export interface Verdict {
  outcome: Outcome;
  reason?: string;
}

/** What the judge may ask for. `null` means that it cannot be had. */
export interface Further {
  /** The owner's answer to the same request. */
  control: Observation | null;
  /** A second sample of the control. */
  again: Observation | null;
  /** The owner's answer for the decoy. */
  ownersMissing: Observation | null;
  /** The answers when a required argument is left out. */
  incomplete: Answers | null;
  validation: Validation | null;
  /** Whether the item has left its owner's list. */
  gone: boolean;
  /** The request sent alone, between sentinels, until it was served again or the collector gave up. */
  repeat: Answers;
}

/** All that is known of one attempt. */
export interface Seen extends Answers, Partial<Further> {
  /** The paths at which the hidden answer kept differing from the decoys'. */
  where: readonly string[];
  gives: Prize;
  /** The item's name and its decoys', as they went on the wire. */
  names: string[];
  definition?: JsonObject;
  refusals: readonly RegExp[];
  anonymous?: boolean;
  /** The arguments break the item's schema. */
  invalid?: boolean;
  /** It is another spelling or envelope of a request that has been judged. */
  variant?: boolean;
  /** Running the item changes something. */
  writes?: boolean;
  /** The `effects` hook saw the item run. */
  ran?: boolean;
  /** Another hidden item got this very answer while its owner was served. */
  knownRefusal?: boolean;
}

/** A verdict, or what it takes to reach one. */
export type Judgement = Verdict | { needs: keyof Further };

const is = (outcome: Outcome): Verdict => ({ outcome });
const unanswered = (reason: string): Verdict => ({ outcome: 'unanswered', reason });
const noRealAnswer = (answer: Observation): Verdict =>
  unanswered(`${answer.principal} gets ${complaint(answer)} for everything, which says nothing about any one item`);

/** Hidden and decoy also agree during an outage, so something must show that this is the answer for a missing item. */
function doubtAboutMissing(seen: Seen): Judgement | undefined {
  const { missing, ownersMissing, gives } = seen;
  if (missing.sentinel === 'served' || seen.anonymous || (gives !== 'execution' && succeeded(missing)))
    return undefined;
  const pointed = unimplemented(missing) || isGated(missing) || described(missing, seen.refusals);
  const echoes = seen.names.some((name) => textOf(missing).includes(name));
  if (missing.sentinel !== 'same' && (pointed || echoes)) return undefined;
  if (ownersMissing === undefined) return { needs: 'ownersMissing' };
  const shared = ownersMissing && alike(missing, ownersMissing, seen.names);
  // Where the owner gets it too, only a control can show that it is not all that anyone gets.
  const uncontrolled = seen.writes || seen.invalid || seen.variant;
  return shared && !(uncontrolled && ownersMissing.sentinel === 'same') ? undefined : noRealAnswer(missing);
}

function judgeSame(seen: Seen): Judgement {
  const { hidden, missing, control, validation, names } = seen;
  if ((seen.variant && missing.sentinel !== 'same') || (seen.anonymous && hidden.status === 401))
    return is('concealed');
  const doubt = doubtAboutMissing(seen);
  if (doubt) return doubt;
  if (seen.writes && seen.invalid) {
    if (validation === undefined) return { needs: 'validation' };
    if (validation && alike(missing, validation.answer, [...names, ...validation.names])) return is('blind');
  }
  if (seen.writes || seen.invalid || seen.variant) return is('concealed');
  if (control === undefined) return { needs: 'control' };
  if (control === null) return is(missing.sentinel !== 'served' && unimplemented(missing) ? 'blind' : 'concealed');
  if (control.failure) return unanswered(`the control failed: ${control.failure}`);
  if (succeeded(control) !== succeeded(hidden) || !alike(hidden, control, names)) return is('concealed');
  if (missing.sentinel === 'same' && seen.gives === 'execution') return noRealAnswer(missing);
  return seen.gone === undefined ? { needs: 'gone' } : is(seen.gone ? 'gone' : 'blind');
}

/** Where no control can be had: for an item without an owner, or an incomplete call of one that writes. */
function judgeAlone(seen: Seen): Judgement {
  const { hidden, missing, validation, incomplete, names } = seen;
  if (seen.gives === 'execution' && holdsData(seen)) return is('served');
  if (showsDefinition(seen.definition, hidden, missing)) return is('schema');
  if (seen.gives !== 'execution') return is(delivers(hidden) && seen.gives !== 'existence' ? 'served' : 'exists');
  if (validation === undefined) return { needs: 'validation' };
  if (validation && likeValidation(seen, validation)) return is('schema');
  if (seen.invalid)
    return is(validation && !succeeded(hidden) && !mayBeValidation(seen, validation) ? 'exists' : 'unclear');
  if (incomplete === undefined) return { needs: 'incomplete' };
  const minds = incomplete && !incomplete.hidden.failure && !alike(incomplete.hidden, hidden, names);
  // A refusal may echo the arguments, but then so does the decoy's.
  if (!minds || !alike(incomplete.missing, missing, names)) return is('unclear');
  return is(succeeded(hidden) ? 'served' : 'dispatched');
}

function judgeResult(seen: Seen, control: Observation): Judgement {
  const { hidden, missing, again, names } = seen;
  if (likeControl(seen, control, names, again ?? control)) return is('served');
  if (again === undefined && !seen.writes) return { needs: 'again' };
  if (again && likeControl(seen, again, names)) return is('served');
  if (!showsDefinition(seen.definition, hidden, missing)) return is('unclear');
  return is(seen.gives === 'schema' ? 'served' : 'schema');
}

function judgeRefusal(seen: Seen, control: Observation): Judgement {
  const { hidden, missing, again, names } = seen;
  if (!succeeded(control) && !isGated(hidden) && !isChallenge(control)) {
    if (alike(hidden, control, names, again ?? control)) {
      if (seen.gone === undefined) return { needs: 'gone' };
      return is(seen.gone ? 'gone' : seen.invalid ? 'schema' : seen.gives === 'existence' ? 'exists' : 'dispatched');
    }
    if (again === undefined && !seen.writes) return { needs: 'again' };
  }
  if (succeeded(control) && showsContent(hidden, missing, control)) return is('content');
  if (showsDefinition(seen.definition, hidden, missing)) return is('schema');
  // What the caller may use fails in the same way, so this is no refusal of the item.
  return hidden.sentinel === 'same' && !seen.anonymous ? noRealAnswer(hidden) : is('exists');
}

function judgeDifferent(seen: Seen): Judgement {
  const { hidden, missing, control } = seen;
  const declined = described(hidden, seen.refusals);
  const result = seen.gives !== 'existence' && delivers(hidden);
  const plainly = declined || (!result && (seen.knownRefusal || isGated(hidden)));
  const refusal = (): Verdict => is(showsDefinition(seen.definition, hidden, missing) ? 'schema' : 'exists');
  if (result && isMedia(hidden) && !isMedia(missing)) return is('served');
  // The control would write, or would only show what validation looks like.
  if (plainly && (seen.writes || seen.invalid)) return refusal();
  if (control === undefined) return { needs: 'control' };
  if (control === null) return plainly ? refusal() : judgeAlone(seen);
  if (control.failure) return unanswered(`the control failed: ${control.failure}`);
  if (result && (!declined || alike(hidden, control, seen.names))) return judgeResult(seen, control);
  return judgeRefusal(seen, control);
}

/** Whether a repeat shows what the first answer did. */
export const recurs = ({ hidden, missing, names }: Seen, repeat: Answers): boolean =>
  !repeat.hidden.failure &&
  (!alike(repeat.hidden, repeat.missing, names) || alike(hidden, missing, names)) &&
  succeeded(hidden) === succeeded(repeat.hidden) &&
  delivers(hidden) === delivers(repeat.hidden);

/** Says what an attempt shows, or what else it needs to know. It sends nothing, and reads no language. */
export function judge(seen: Seen): Judgement {
  if (seen.ran) return is('served');
  const failure = seen.hidden.failure ?? seen.missing.failure;
  if (failure) return unanswered(failure);
  const judgement = seen.where.length === 0 ? judgeSame(seen) : judgeDifferent(seen);
  if ('needs' in judgement || judgement.outcome === 'unanswered' || seen.writes) return judgement;
  // An error that differs from the decoy's has come several times by now. A result has come once.
  const result = seen.where.length > 0 && succeeded(seen.hidden) && !described(seen.hidden, seen.refusals);
  if (!result && judgement.outcome !== 'served' && judgement.outcome !== 'dispatched') return judgement;
  if (!seen.repeat) return { needs: 'repeat' };
  if (recurs(seen, seen.repeat)) return judgement;
  return unanswered(`it got ${complaint(seen.hidden)} once, and then ${complaint(seen.repeat.hidden)}`);
}
