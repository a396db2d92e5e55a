import { dig, elements } from '../model/json.js';
import type { Reply } from '../wire/connection.js';
import {
  complaint,
  isChallenge,
  isGated,
  mayBeOutage,
  readsAsDenial,
  readsAsUnknown,
  SHORT_REFUSAL,
  succeeded,
  textOf,
} from './answer.js';
import { alike } from './compare.js';
import type { Contrast } from './contrast.js';
import { showsContent, showsDefinition } from './disclosure.js';
import type { Attempt } from './trial.js';

/**
 * What an attempt shows.
 *
 * - `served`: the caller got the item.
 * - `dispatched`: it failed as it does for its owner, and not as a missing item does, so it got past the gate.
 * - `content`, `schema`: it was refused, in words that give away some of the item.
 * - `exists`: it was refused, but not as a missing item is.
 * - `concealed`: it answered as a missing item does.
 * - `blind`: the control answered that way too, so the attempt could not have shown anything.
 * - `gone`: the item was deleted during the run.
 * - `unanswered`: a request failed, or there was no control.
 */
export type Outcome =
  'served' | 'dispatched' | 'content' | 'schema' | 'exists' | 'concealed' | 'blind' | 'gone' | 'unanswered';

/** An outcome, with the control that it rests on. */
export interface Verdict {
  outcome: Outcome;
  control?: Reply;
  /** For `unanswered`. */
  reason?: string;
}

export interface Control {
  /** It is about another item, so it shows only that the method works. */
  standIn?: boolean;
  ask(): Promise<Reply>;
  again(): Promise<Reply>;
}

interface Circumstances {
  control: Control | undefined;
  harmless: boolean;
  /** The `effects` hook saw the item run. */
  ran: boolean;
  names: string[];
  vanished(): Promise<boolean>;
  /** The restricted caller's same request, for an item that it may use. */
  askVisible(): Promise<Reply> | undefined;
}

/** Whether a result holds anything. */
export function delivers(reply: Reply): boolean {
  const result = dig(reply.response, 'result');
  const lists = [dig(result, 'completion', 'values'), dig(result, 'contents'), dig(result, 'messages')];
  return succeeded(reply) && !lists.some((list) => list !== undefined && elements(list).length === 0);
}

async function judgeSame(attempt: Attempt, { hidden }: Contrast, given: Circumstances): Promise<Verdict> {
  if (attempt.variantOf) return { outcome: 'concealed' };
  const { caller } = attempt.target;
  // The owner's control cannot show that this caller is still being served. A visible item can.
  if (caller.admitted && mayBeOutage(hidden, caller.principal.anonymous)) {
    const visible = await given.askVisible();
    if (!visible || visible.failure || mayBeOutage(visible, caller.principal.anonymous)) {
      return { outcome: 'unanswered', reason: `${caller.name} gets no real answer: ${complaint(hidden)}` };
    }
  }
  if (attempt.invalid) return { outcome: 'concealed' };
  const plainRefusal =
    readsAsUnknown(hidden) || readsAsDenial(hidden) || textOf(hidden).includes(attempt.target.item.name);
  // The control would really write, and a plain refusal can be judged without it.
  if (!given.harmless && plainRefusal && !succeeded(hidden)) return { outcome: 'concealed' };
  const control = await given.control?.ask();
  if (!control) return { outcome: 'unanswered', reason: 'nobody lists an item that could serve as the control' };
  if (control.failure) return { outcome: 'unanswered', reason: `the control failed: ${control.failure}` };
  const same = succeeded(control) === succeeded(hidden) && alike(hidden, control, given.names);
  if (!same || (given.control?.standIn && succeeded(control))) return { outcome: 'concealed', control };
  return { outcome: (await given.vanished()) ? 'gone' : 'blind', control };
}

async function judgeDifferent(attempt: Attempt, contrast: Contrast, given: Circumstances): Promise<Verdict> {
  const { hidden, missing } = contrast;
  const { definition, name } = attempt.target.item;
  const delivered = attempt.gives !== 'existence' && delivers(hidden);
  // Some servers refuse in a result that is not marked as an error, as they do for a missing tool.
  const text = textOf(hidden);
  const unmarked = attempt.gives === 'execution' && succeeded(missing) && text.includes(name);
  const maybeRefusal = !delivered || (text.length < SHORT_REFUSAL && (unmarked || readsAsDenial(hidden)));
  const shown = showsDefinition(definition, hidden, missing);
  const plainDenial = (!given.harmless || attempt.invalid) && !delivered && !shown && readsAsDenial(hidden);
  const asked = given.control && !given.control.standIn && (given.harmless || maybeRefusal) && !plainDenial;
  const control = asked ? await given.control?.ask() : undefined;
  const verdict = (outcome: Outcome): Verdict => ({ outcome, control });

  if (!maybeRefusal) return verdict('served');
  if (control?.failure) return { outcome: 'unanswered', reason: `the control failed: ${control.failure}` };
  const failing = control && !succeeded(control) && !isGated(hidden) && !isChallenge(control);
  const again =
    failing && given.harmless && !alike(hidden, control, given.names) ? await given.control?.again() : control;
  if (control && alike(hidden, control, given.names, again)) {
    if (delivered) return verdict('served');
    if (failing && (await given.vanished())) return verdict('gone');
    if (failing) return verdict(attempt.invalid ? 'schema' : attempt.gives === 'existence' ? 'exists' : 'dispatched');
  }
  if (control && succeeded(control) && showsContent(hidden, missing, control)) return verdict('content');
  return verdict(shown ? 'schema' : 'exists');
}

/** Says what a contrast shows, asking for the control where it is needed. */
export async function judge(attempt: Attempt, contrast: Contrast, given: Circumstances): Promise<Verdict> {
  const { hidden, missing, where } = contrast;
  if (given.ran) return { outcome: 'served' };
  const failure = hidden.failure ?? missing.failure;
  if (failure) return { outcome: 'unanswered', reason: failure };
  return (where.length === 0 ? judgeSame : judgeDifferent)(attempt, contrast, given);
}
