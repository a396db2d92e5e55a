/** A line that a call causes may arrive a little after its answer. */
const ECHO_MS = 250;

/** Whose calls the upstream is working on, by caller. Some servers send every log line and question to every stream. */
export interface Activity {
  during<T>(caller: string, call: () => Promise<T>): Promise<T>;
  isRunning(caller: string): boolean;
  /** Whether what the upstream says now, of no request in particular, could be about someone else's call. */
  mayBeAnothers(caller: string): boolean;
}

export function createActivity(): Activity {
  const running = new Map<string, number>();
  /** The last calls to end of the last two callers, the latest first. */
  let ended: { caller: string; at: number }[] = [];
  return {
    during(caller, call) {
      running.set(caller, (running.get(caller) ?? 0) + 1);
      return call().finally(() => {
        const left = Number(running.get(caller)) - 1;
        if (left > 0) running.set(caller, left);
        else running.delete(caller);
        ended = [{ caller, at: performance.now() }, ...ended.filter((one) => one.caller !== caller)].slice(0, 2);
      });
    },
    isRunning: (caller) => running.has(caller),
    mayBeAnothers(caller) {
      if (running.size > (running.has(caller) ? 1 : 0)) return true;
      return ended.some((one) => one.caller !== caller && performance.now() - one.at < ECHO_MS);
    },
  };
}
