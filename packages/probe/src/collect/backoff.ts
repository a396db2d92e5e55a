import type { Observation } from '../model/observation.js';
import type { Traffic } from '../wire/traffic.js';

const FIRST_WAIT_MS = 10;
const LONGEST_WAIT_MS = 5000;
/** A rejected credential does not come back, and without a sentinel nothing shows that waiting will help. */
const SHORT_PATIENCE_MS = 1300;
/** A server that drops every connection may be restarting, but more often it is gone. */
const RESTART_MS = 10_000;

function patienceFor({ status, failure, transport }: Observation, withoutSentinel?: boolean): number {
  if (withoutSentinel || status === 401) return SHORT_PATIENCE_MS;
  if (failure && !status) return transport === 'http' ? RESTART_MS : SHORT_PATIENCE_MS;
  return Number.POSITIVE_INFINITY;
}

/**
 * A way to hold the run back for longer each time. Once patience has run out it gives false, and adds the method to
 * `down`. While anything is down, nothing is waited for.
 */
export function backoff(
  traffic: Traffic,
  down: Set<string>,
  method: string,
): (trouble: Observation, withoutSentinel?: boolean) => boolean {
  let [waited, next] = [0, FIRST_WAIT_MS];
  return (trouble, withoutSentinel) => {
    const patience = down.size > 0 ? 0 : Math.min(traffic.limits.retryMs, patienceFor(trouble, withoutSentinel));
    const ms = Math.min(next, patience - waited, LONGEST_WAIT_MS);
    [waited, next] = [waited + ms, next * 2];
    if (ms > 0) traffic.holdOff(ms);
    else down.add(method);
    return ms > 0;
  };
}
