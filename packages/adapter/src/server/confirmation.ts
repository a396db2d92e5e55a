import { Refusal } from '../protocol/errors.js';
import { fingerprint } from '../state/tokens.js';
import { targetOf } from './invoke.js';
import { CONFIRM_TOKEN } from './registry/advertise.js';
import type { AbilityEntry } from './registry/entries.js';
import { type Turn, tokensFor } from './turn.js';

/** One step of a two-step call. */
export interface Attempt {
  entry: AbilityEntry;
  /** As the caller sent them, less the token. All of them are bound, not only those that name the target. */
  sent: Record<string, unknown>;
  /** After validation. */
  input: Record<string, unknown>;
}

/** The first step: describes the call, and issues the token that confirms it. */
export async function preview(turn: Turn, attempt: Attempt): Promise<object> {
  const { entry, sent, input } = attempt;
  const { confirm } = entry.definition;
  const shown = typeof confirm === 'function' ? await confirm(input, turn.context) : sent;
  const token = await tokensFor(turn, 'confirm').issue({ call: bind(attempt) });
  record(turn, attempt, 'previewed');
  return {
    requires_confirmation: true,
    [CONFIRM_TOKEN]: token,
    expires_in_seconds: turn.runtime.limits.tokenMs / 1000,
    action: entry.ability.name,
    preview: shown,
    instructions: `Nothing has changed yet. To go ahead, repeat the call with the same arguments and "${CONFIRM_TOKEN}".`,
  };
}

/** The second step: spends the token, and throws unless it was issued for exactly this call. */
export async function confirm(turn: Turn, attempt: Attempt, token: unknown): Promise<void> {
  const issued = await tokensFor(turn, 'confirm').spend(token);
  const again = `Call again without "${CONFIRM_TOKEN}" for a new preview.`;
  if (!issued) throw new Refusal('confirmation_invalid', `That token is unknown, used or expired. ${again}`);
  if (issued.call !== bind(attempt)) {
    throw new Refusal('confirmation_mismatch', `That token was issued for another tool or other arguments. ${again}`);
  }
  record(turn, attempt, 'confirmed');
}

function bind({ entry, sent }: Attempt): string {
  return fingerprint([entry.ability.name, sent]);
}

function record(turn: Turn, { entry, input }: Attempt, event: 'previewed' | 'confirmed'): void {
  const target = targetOf(turn, input);
  const message = `${turn.exchange.principal.id} ${event} ${entry.ability.name}${target ? ` on #${target}` : ''}.`;
  turn.runtime.log({ level: 'info', event, message });
}
