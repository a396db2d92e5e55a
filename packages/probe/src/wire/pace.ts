/** When requests may start. Times are in milliseconds, on the caller's clock. */
export interface Pace {
  /** How long to wait before the next request. At zero, the turn is taken. */
  take(now: number): number;
  served(): void;
  /** The server asked for a pause. */
  pause(now: number, ms: number): void;
}

/**
 * Keeps to `rate` requests a second, and to the server's own pace once that shows: what it served from the end of one
 * pause to the end of the next. One pause measures nothing, since a server may allow a burst at first.
 */
export function createPace(rate = Number.POSITIVE_INFINITY): Pace {
  let next = 0;
  let pausedUntil: number | undefined;
  let served = 0;
  let longest = 0;
  let measured = { gap: 0, requests: 1 };

  // Ever faster while nothing is refused, so that a passing limit does not slow the whole run.
  const gap = (): number => measured.gap * 0.9 ** (Math.floor(served / measured.requests) ** 2);

  return {
    take(now) {
      const wait = Math.max(next, pausedUntil ?? 0) - now;
      if (wait > 0) return wait;
      // A timer cannot wait for less than a millisecond.
      next = now + Math.max(1000 / rate, Math.floor(gap()));
      return 0;
    },
    served() {
      served++;
    },
    pause(now, ms) {
      longest = Math.max(longest, ms);
      if (pausedUntil !== undefined && now >= pausedUntil && served > 0) {
        // The time since includes the kit's own gaps, which a caller who is never served again would feed without end.
        measured = { gap: Math.min((now + ms - pausedUntil) / served, longest), requests: served };
      }
      served = 0;
      pausedUntil = Math.max(pausedUntil ?? 0, now + ms);
    },
  };
}

/** The wait that a `Retry-After` header asks for, as seconds or as a date. */
export function retryAfter(header: string | undefined, now = Date.now()): number | undefined {
  const ms = /^\s*[\d.]+\s*$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - now;
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
