import { type CheckResult, type Doubt, groupBy } from '@mcp-exposure/probe';
import { unique } from './wording.js';

/** A doubt, and the ids of all the checks that have it. */
export interface SharedDoubt extends Doubt {
  ids: string[];
}

/** A check that has no doubts of its own may still be undecided, or failed with a part left open. */
function doubtsIn({ doubts = [], untried, status, reason }: CheckResult): Doubt[] {
  if (untried)
    return [...doubts, { reason: 'not marked read-only, so not called', items: Object.values(untried).flat() }];
  const open = status === 'inconclusive' || status === 'fail';
  return doubts.length === 0 && open && reason ? [{ reason, items: [] }] : doubts;
}

/** Each doubt once. Those that a line of config would settle come first. */
export function doubtsOf(checks: readonly CheckResult[]): SharedDoubt[] {
  const each = checks.flatMap((check) => doubtsIn(check).map((doubt) => ({ doubt, id: check.id })));
  return [...groupBy(each, ({ doubt }) => JSON.stringify([doubt.reason, doubt.settle])).values()]
    .map((same) => ({
      ...same[0].doubt,
      items: unique(same.flatMap(({ doubt }) => doubt.items)),
      ids: unique(same.map(({ id }) => id)),
    }))
    .sort((a, b) => Number(Boolean(b.settle)) - Number(Boolean(a.settle)));
}
