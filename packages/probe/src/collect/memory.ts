import { remember } from '../model/collections.js';
import { digest } from '../model/digest.js';
import type { Principal } from '../model/plan.js';
import type { Caller, Item, Listing } from '../survey/model.js';
import type { Reply } from '../wire/connection.js';
import type { Login } from '../wire/login.js';
import type { McpRequest } from '../wire/message.js';
import type { Trial } from './attempt.js';
import type { Noise, Precedent } from './contrast.js';
import { keyOf } from './path.js';

/** What a run has learnt, so that no request is sent twice for the same purpose. */
export interface Memory {
  /** By caller and request. */
  answers: Map<Caller, Map<string, Promise<Reply>>>;
  trials: Map<Caller, Map<string, Trial>>;
  /** By caller, and by the family of requests that a missing name would get the same answer to. */
  precedents: Map<Caller, Map<string, Precedent[]>>;
  noise: Map<Caller, Noise>;
  relisted: Map<Caller, Promise<Listing>>;
  /** Second connections, which stay open from check to check. */
  spares: Map<Caller, Login>;
  /** How many of a caller's failures have been repeated. */
  repeats: Map<Caller, number>;
  /** The wordings that hidden items got while their owners were served. */
  refusals: Set<string>;
  /** The wordings with which a login was turned away for what it claimed, while the sentinel was served. */
  objections: Set<string>;
  /** For whom each hidden item has been tried and decided. */
  tried: Map<Item, Set<Principal>>;
  /** An incomplete call seems to have run. */
  halted: boolean;
}

export const emptyMemory = (): Memory => ({
  answers: new Map(),
  trials: new Map(),
  precedents: new Map(),
  noise: new Map(),
  relisted: new Map(),
  spares: new Map(),
  repeats: new Map(),
  refusals: new Set(),
  objections: new Set(),
  tried: new Map(),
  halted: false,
});

/** A caller's answer to a request, if the run has it. */
export const recall = ({ answers }: Memory, caller: Caller, request: McpRequest): Promise<Reply> | undefined =>
  answers.get(caller)?.get(keyOf(request));

/** Keeps an answer that was not got through `ask`, for those who would ask for it later. */
export function keep({ answers }: Memory, caller: Caller, request: McpRequest, reply: Reply): void {
  if (reply.failure || digest(reply) !== reply) return;
  const own = remember(answers, caller, () => new Map());
  remember(own, keyOf(request), async () => reply);
}

/** Forgets the answers that a hook may have changed. */
export function forget({ answers, trials, precedents, relisted }: Memory): void {
  for (const known of [answers, trials, precedents, relisted]) known.clear();
}
