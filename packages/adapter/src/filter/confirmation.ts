import { CONFIRM_TOKEN } from '../protocol/advertise.js';
import { Refusal } from '../protocol/errors.js';
import { fingerprint } from '../state/fingerprint.js';
import type { Tokens } from '../state/tokens.js';

/** A call that takes two steps. */
export interface Proposal {
  action: string;
  /** As the caller sent them, less the token. All of them are bound, not only those that name the target. */
  arguments: Record<string, unknown>;
  /** Describes what the call would do now. Default: the arguments. */
  preview?(): unknown;
}

const AGAIN = `Call again without "${CONFIRM_TOKEN}" for a new preview.`;

const callOf = (proposal: Proposal): string => fingerprint([proposal.action, proposal.arguments]);

/** The first step: describes the call, and issues the token that confirms it. */
export async function propose(tokens: Tokens, proposal: Proposal, tokenMs: number): Promise<object> {
  const preview = proposal.preview ? await proposal.preview() : proposal.arguments;
  return {
    requires_confirmation: true,
    [CONFIRM_TOKEN]: await tokens.issue({ call: callOf(proposal), preview: fingerprint([preview]) }),
    expires_in_seconds: tokenMs / 1000,
    action: proposal.action,
    preview,
    instructions: `Nothing has changed yet. To go ahead, repeat the call with the same arguments and "${CONFIRM_TOKEN}".`,
  };
}

/** The second step: spends the token, and throws unless it was issued for exactly this call and this preview. */
export async function confirm(tokens: Tokens, proposal: Proposal, token: unknown): Promise<void> {
  const issued = await tokens.spend(token);
  if (!issued) throw new Refusal('confirmation_invalid', `That token is unknown, used or expired. ${AGAIN}`);
  if (issued.call !== callOf(proposal)) {
    throw new Refusal('confirmation_mismatch', `That token was issued for another tool or other arguments. ${AGAIN}`);
  }
  // Stored tokens without a preview confirm the call alone.
  if (issued.preview && proposal.preview && issued.preview !== fingerprint([await proposal.preview()])) {
    throw new Refusal('confirmation_mismatch', `What this call would do has changed since its preview. ${AGAIN}`);
  }
}
