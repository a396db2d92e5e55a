import type { Hooks } from '../model/hooks.js';
import type { CheckResult, Doubt, Exchange, Finding } from '../model/result.js';
import type { Caller, Item } from '../survey/model.js';

/** The verdict on one thing that a check tried, or could not try. */
export type Part =
  | { status: 'pass'; note?: string; coverage?: CheckResult['coverage'] }
  | { status: 'skipped'; reason?: string; missingHook?: keyof Hooks; coverage?: CheckResult['coverage'] }
  | ({ status: 'inconclusive'; reason: string; item?: string } & Pick<Doubt, 'exchange' | 'settle'>)
  | { status: 'untried'; item: Item; needs: 'invalid' | 'all'; reason?: string }
  | Finding;

/** What a finding says, apart from who met it. */
export interface Evidence extends Omit<Finding, 'status' | 'principal' | 'protocol' | 'cause'> {
  /** By default it is made from the message. */
  cause?: string;
}

const finding =
  (status: Finding['status']) =>
  (caller: Pick<Caller, 'name' | 'protocol'>, evidence: Evidence): Part => ({
    status,
    principal: caller.name,
    protocol: caller.protocol,
    ...evidence,
    cause: evidence.cause ?? (evidence.message.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join('-'),
  });

/** The verdicts that a check can yield. */
export const part = {
  /** A `note` becomes the reason of a check that passes. */
  pass: (note?: string): Part => ({ status: 'pass', note }),
  skip: (reason: string, missingHook?: keyof Hooks): Part => ({ status: 'skipped', reason, missingHook }),
  undecided: (reason: string, item?: string, seen: Pick<Doubt, 'exchange' | 'settle'> = {}): Part => ({
    status: 'inconclusive',
    reason,
    item,
    ...seen,
  }),
  /** Safety keeps the item from being called below the level `needs`. `reason` says why what was sent did not do. */
  untried: (item: Item, needs: 'invalid' | 'all', reason?: string): Part => ({
    status: 'untried',
    item,
    needs,
    reason,
  }),
  warn: finding('warn'),
  fail: finding('fail'),
};

/** An exchange in a role, for a finding. An absent one is left out. */
export const as = (role: Exchange['role'], exchange: Exchange | undefined): Exchange[] =>
  exchange ? [{ ...exchange, role }] : [];
