import type { Hooks } from './hooks.js';
import type { CheckResult, Exchange, Finding, Severity } from './result.js';
import type { Caller, Item } from './survey/model.js';

/** The verdict on one thing that a check tried, or could not try. */
export type Part =
  | { status: 'pass'; coverage?: CheckResult['coverage'] }
  | { status: 'skipped'; reason?: string; missingHook?: keyof Hooks; coverage?: CheckResult['coverage'] }
  | { status: 'inconclusive'; reason: string; item?: string }
  | { status: 'untried'; item: Item; needs: 'invalid' | 'all' }
  | Finding;

/** What a finding says, apart from who met it. */
export interface Evidence {
  severity: Severity;
  items: string[];
  /** The cause, without item names, so that items with one cause make one finding. */
  message: string;
  exchanges: Exchange[];
  story?: string[];
}

const finding =
  (status: Finding['status']) =>
  (caller: Pick<Caller, 'name' | 'protocol'>, evidence: Evidence): Part => ({
    status,
    principal: caller.name,
    protocol: caller.protocol,
    ...evidence,
  });

/** The verdicts that a check can yield. */
export const part = {
  pass: (): Part => ({ status: 'pass' }),
  skip: (reason: string, missingHook?: keyof Hooks): Part => ({ status: 'skipped', reason, missingHook }),
  undecided: (reason: string, item?: string): Part => ({ status: 'inconclusive', reason, item }),
  /** Safety keeps the item from being called below the level `needs`. */
  untried: (item: Item, needs: 'invalid' | 'all'): Part => ({ status: 'untried', item, needs }),
  warn: finding('warn'),
  fail: finding('fail'),
};

/** An exchange in a role, for a finding. An absent one is left out. */
export const as = (role: Exchange['role'], exchange: Exchange | undefined): Exchange[] =>
  exchange ? [{ ...exchange, role }] : [];
