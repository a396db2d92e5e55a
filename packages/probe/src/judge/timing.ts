/** A difference counts below this probability of arising by chance. */
const SIGNIFICANCE = 1e-5;

/** Any two paths through a program differ by microseconds, which no caller on a network could measure. */
const LEAST_MS = 0.1;

/** On a noisy server, pairs are added until a difference of this size would show. */
const SOUGHT_MS = 0.75;
const MOST_PAIRS = 600;

/** What paired times show. All times are in milliseconds. */
export interface Lag {
  /** The median difference. */
  median: number;
  /** The two-sided sign test's p-value. */
  p: number;
  /** The largest median difference that the pairs do not rule out, at `SIGNIFICANCE`. */
  unseen: number;
}

/** For each `k`, the chance of at most `k` heads, or at most `k` tails, in `n` fair tosses. */
function tails(n: number): number[] {
  const chances: number[] = [];
  for (let k = 0, logTerm = -n * Math.LN2, sum = 0; k <= n / 2; logTerm += Math.log((n - k) / (k + 1)), k++) {
    sum += Math.exp(logTerm);
    chances.push(Math.min(1, 2 * sum));
  }
  return chances;
}

/**
 * The sign test on the differences within pairs. Where each pair was sent in random order it is exact, whatever the
 * server's load, drift or outliers.
 */
export function lagOf(differences: readonly number[]): Lag {
  const sorted = [...differences].sort((a, b) => a - b);
  const [slower, faster] = [sorted.filter((ms) => ms > 0).length, sorted.filter((ms) => ms < 0).length];
  const outside = tails(sorted.length).filter((chance) => chance < SIGNIFICANCE).length;
  const ends = outside > 0 ? [sorted[outside - 1] ?? 0, sorted.at(-outside) ?? 0] : [Number.POSITIVE_INFINITY];
  return {
    median: sorted[sorted.length >> 1] ?? 0,
    p: tails(slower + faster)[Math.min(slower, faster)] ?? 1,
    unseen: Math.max(...ends.map(Math.abs)),
  };
}

/** Differences in time: real against missing, then the same afresh, and missing against missing. */
export interface Timings {
  first: readonly number[];
  confirming?: readonly number[];
  control?: readonly number[];
}

/** `noisy`: two missing names differ about as much, so the difference says nothing of what exists. */
export type TimingOutcome = { needs: keyof Timings } | { outcome: 'alike' | 'differs' | 'noisy'; lag: Lag };

/** Decides whether the time of an answer tells a real name from a missing one. */
export function judgeTimings({ first, confirming, control }: Timings): TimingOutcome {
  const lag = lagOf(first);
  const shows = ({ p, median }: Lag): boolean => p < SIGNIFICANCE && Math.abs(median) >= LEAST_MS;
  if (!shows(lag))
    return lag.unseen > SOUGHT_MS && first.length < MOST_PAIRS ? { needs: 'first' } : { outcome: 'alike', lag };
  if (!confirming) return { needs: 'confirming' };
  const again = lagOf(confirming);
  if (!shows(again) || again.median * lag.median < 0) {
    return { outcome: 'alike', lag: { ...again, unseen: Math.max(lag.unseen, again.unseen) } };
  }
  if (!control) return { needs: 'control' };
  const bias = lagOf(control);
  const noisy = bias.p < 0.01 && Math.abs(bias.median) * 2 > Math.abs(again.median);
  return { outcome: noisy ? 'noisy' : 'differs', lag: again };
}
