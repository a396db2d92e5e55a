import { expect, test } from 'vitest';
import { createPace, retryAfter } from '../../src/wire/pace.js';

/** Sends requests on a simulated clock. `limiter` gives the wait that the server asks for, if it refuses. */
function simulate(requests, limiter, pace = createPace()) {
  let [now, refused] = [0, 0];
  for (let served = 0; served < requests; now++) {
    for (let wait = pace.take(now); wait > 0; wait = pace.take(now)) now += wait;
    const pause = limiter(now);
    if (pause) pace.pause(now, pause);
    else pace.served();
    if (pause) refused++;
    else served++;
  }
  return { seconds: now / 1000, refused };
}

test('finds the pace of a server that serves five a second and asks for 45 s when that is passed', () => {
  let [tokens, last] = [5, 0];
  const bucket = (now) => {
    tokens = Math.min(225, tokens + (now - last) / 200);
    last = now;
    return tokens < 1 ? 45_000 : void tokens--;
  };
  const { seconds, refused } = simulate(1000, bucket);
  expect(refused).toBeLessThanOrEqual(3);
  expect(seconds).toBeLessThan(250);
});

test('a limit that has passed does not slow the rest of the run', () => {
  const pauses = [1000, 0, 1000];
  expect(simulate(1000, () => pauses.shift()).seconds).toBeLessThan(7);
});

test('keeps to a given rate', () => {
  expect(simulate(21, () => 0, createPace(10)).seconds).toBeCloseTo(2, 1);
});

test.each([
  ['45', 45_000],
  ['0.5', 500],
  ['Thu, 01 Jan 1970 00:01:00 GMT', 50_000],
  ['soon', undefined],
  [undefined, undefined],
])('Retry-After: %s is %s ms', (header, ms) => {
  expect(retryAfter(header, 10_000)).toBe(ms);
});
