import type { Verdict } from '../judge/verdict.js';
import type { Prize } from '../model/observation.js';
import type { Caller, Target } from '../survey/model.js';
import type { Reply } from '../wire/connection.js';
import type { McpRequest } from '../wire/message.js';
import type { Contrast } from './contrast.js';

/** One way of asking for a hidden item. Attempts that send the same request share their result. */
export interface Attempt {
  target: Target;
  /** Tells the check which of its attempts this is. */
  key: string;
  /** The request, for the item's name or for a decoy in its place. */
  request(name: string, caller: Caller): McpRequest;
  gives: Prize;
  /** The arguments break the item's schema. */
  invalid?: boolean;
  /** The plain attempt that this one varies, in spelling or envelope. Its control serves for both. */
  variantOf?: Attempt;
  /** Sends the restricted caller's requests, where its usual connection will not do. The result is then not shared. */
  send?(request: McpRequest): Promise<Reply>;
}

/** An attempt, with its answers and what they show. */
export interface Trial extends Contrast, Verdict {
  attempt: Attempt;
  control?: Reply;
}
