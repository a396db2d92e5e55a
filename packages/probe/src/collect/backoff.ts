import type { Observation } from '../model/observation.js';
import type { Traffic } from '../wire/traffic.js';

const FIRST_WAIT_MS = 10;
const LONGEST_WAIT_MS = 5000;
/** A rejected credential does not come back, and without a sentinel nothing shows that waiting will help. */
const SHORT_PATIENCE_MS = 1300;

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
    const { retryMs } = traffic.limits;
    const hopeless = withoutSentinel || trouble.status === 401 || (trouble.failure && !trouble.status);
    const patience = down.size > 0 ? 0 : hopeless ? Math.min(retryMs, SHORT_PATIENCE_MS) : retryMs;
    const ms = Math.min(next, patience - waited, LONGEST_WAIT_MS);
    [waited, next] = [waited + ms, next * 2];
    if (ms > 0) traffic.holdOff(ms);
    else down.add(method);
    return ms > 0;
  };
}
