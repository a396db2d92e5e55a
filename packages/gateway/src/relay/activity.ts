/** A line that a call causes may arrive a little after its answer. */
const ECHO_MS = 1000;

/** Whose calls the upstream is working on, by credential. Some servers send every log line to every stream. */
export interface Activity {
  during<T>(credential: string, call: () => Promise<T>): Promise<T>;
  /** Whether what the upstream says now, of no request in particular, could be about someone else's call. */
  mayBeAnothers(credential: string): boolean;
}

export function createActivity(): Activity {
  const running = new Map<string, number>();
  let last = { credential: '', at: Number.NEGATIVE_INFINITY };
  return {
    during(credential, call) {
      running.set(credential, (running.get(credential) ?? 0) + 1);
      return call().finally(() => {
        const left = Number(running.get(credential)) - 1;
        if (left > 0) running.set(credential, left);
        else running.delete(credential);
        last = { credential, at: performance.now() };
      });
    },
    mayBeAnothers(credential) {
      if (running.size > 0) return running.size > 1 || !running.has(credential);
      return last.credential !== credential && performance.now() - last.at < ECHO_MS;
    },
  };
}
