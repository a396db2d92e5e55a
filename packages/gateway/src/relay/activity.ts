/** A line that a call causes may arrive a little after its answer. */
const ECHO_MS = 250;

/** Whose calls the upstream is working on, by credential. Some servers send every log line to every stream. */
export interface Activity {
  during<T>(credential: string, call: () => Promise<T>): Promise<T>;
  /** Whether what the upstream says now, of no request in particular, could be about someone else's call. */
  mayBeAnothers(credential: string): boolean;
}

export function createActivity(): Activity {
  const running = new Map<string, number>();
  /** The last calls to end of the last two credentials, the latest first. */
  let ended: { credential: string; at: number }[] = [];
  return {
    during(credential, call) {
      running.set(credential, (running.get(credential) ?? 0) + 1);
      return call().finally(() => {
        const left = Number(running.get(credential)) - 1;
        if (left > 0) running.set(credential, left);
        else running.delete(credential);
        ended = [{ credential, at: performance.now() }, ...ended.filter((one) => one.credential !== credential)].slice(
          0,
          2,
        );
      });
    },
    mayBeAnothers(credential) {
      if (running.size > (running.has(credential) ? 1 : 0)) return true;
      return ended.some((one) => one.credential !== credential && performance.now() - one.at < ECHO_MS);
    },
  };
}
