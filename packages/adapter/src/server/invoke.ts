import type { Awaitable } from '../deadline.js';
import type { LogLevel } from '../protocol/peer.js';
import type { Asking } from './asking.js';
import type { Call, HandlerContext } from './context.js';
import { holding } from './holder.js';
import { spanRounds } from './rounds.js';
import type { Turn } from './turn.js';

const LEVELS: LogLevel[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];
const TARGET_KEYS = ['id', 'post_id', 'attachment_id', 'media_id', 'user_id', 'slug', 'name'];

/** Runs work inside the server's interceptors. Only what has passed the gates gets here. */
export function intercept<T>(
  turn: Turn,
  what: Pick<Call, 'kind' | 'name' | 'input' | 'resumed'>,
  work: () => Awaitable<T>,
): Promise<T> {
  const { interceptors = [] } = turn.runtime.options;
  const call = Object.freeze({ ...turn.context, ...what, target: targetOf(turn, what.input) });
  async function from(index: number): Promise<unknown> {
    // A caller who left while the gates were deciding must not have anything run.
    call.signal.throwIfAborted();
    const interceptor = interceptors[index];
    return interceptor ? interceptor(call, () => from(index + 1)) : work();
  }
  return from(0) as Promise<T>;
}

/** Runs a handler inside the server's interceptors. */
export function invoke<T>(
  turn: Turn,
  what: Pick<Call, 'kind' | 'name' | 'input'>,
  asking: Asking,
  handler: (context: HandlerContext) => Awaitable<T>,
): Promise<T> {
  const { runtime, incoming } = turn;
  const run = async (): Promise<T> => handler(handlerContext(turn, asking));
  if (!incoming.modern || !runtime.options.interceptors?.length) return intercept(turn, what, run);
  incoming.signal.throwIfAborted();
  return spanRounds(
    { id: asking.callId, params: incoming.params, ttlMs: runtime.state.limits.tokenMs },
    (work) => intercept(turn, asking.resumed ? { ...what, resumed: true } : what, work),
    // A later round runs in the async context of the first, whose request has ended.
    asking.resumed ? () => holding(runtime.server, incoming.signal, run) : run,
  ) as Promise<T>;
}

/** For logs only. A key missing from the list costs legibility, never safety. */
export function targetOf({ runtime }: Turn, input: Readonly<Record<string, unknown>>): string | undefined {
  const values = (runtime.options.targetKeys ?? TARGET_KEYS).map((key) => input?.[key]);
  const found = values.find((value) => typeof value === 'string' || typeof value === 'number');
  return found?.toString().slice(0, 200);
}

function handlerContext({ context, incoming }: Turn, { ask, canAsk }: Asking): HandlerContext {
  const progressToken = incoming.params._meta?.progressToken;
  const { logLevel } = incoming.peer;
  let reported = Number.NEGATIVE_INFINITY;
  return {
    ...context,
    ask,
    canAsk,
    progress(progress, total, message) {
      // The spec has each report exceed the last.
      if (progressToken === undefined || !(progress > reported)) return;
      reported = progress;
      incoming.send({ method: 'notifications/progress', params: { progressToken, progress, total, message } });
    },
    log(level, data) {
      if (logLevel === undefined || LEVELS.indexOf(level) < LEVELS.indexOf(logLevel)) return;
      incoming.send({ method: 'notifications/message', params: { level, data } });
    },
  };
}
