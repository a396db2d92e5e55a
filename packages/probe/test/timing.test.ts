import { expect, test } from 'vitest';
import { judgeTimings, lagOf } from '../src/judge/timing.js';

const PAIRS = 120;

function generator(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return (state + 0.5) / 2 ** 32;
  };
}

/** How long the `n`th request takes, the second of a pair or not. */
const NOISES = {
  quiet: (random) => 0.3 - 0.1 * Math.log(random()),
  'heavy-tailed': (random) => 0.3 / random() ** 0.7,
  drifting: (random, n) => 5 - n / 60 + random(),
  'slower the second time': (random, _, second) => random() + (second ? 3 : 0),
  loaded: (random) => 0.5 - 1.2 * Math.log(random()),
  coarse: (random) => Math.round(random() * 2),
};

function pairs(random, noise, lag = 0) {
  return Array.from({ length: PAIRS }, (_, pair) => {
    const times = [noise(random, 2 * pair, false), noise(random, 2 * pair + 1, true)];
    const [real, missing] = random() < 0.5 ? times : times.reverse();
    return real + lag - missing;
  });
}

/** Gives the judge the runs that it asks for. */
function run(random, noise, lag) {
  const timings = { first: [] };
  for (let result = { needs: 'first' }; ; result = judgeTimings(timings)) {
    const { needs } = result;
    if (!needs) return result;
    do timings[needs] = [...(timings[needs] ?? []), ...pairs(random, noise, needs === 'control' ? 0 : lag)];
    while (needs !== 'first' && timings[needs].length <= timings.first.length);
  }
}

test.for(Object.keys(NOISES))('equal times raise no alarm in 1,000 runs on a server that is %s', (name) => {
  const random = generator(1);
  const results = Array.from({ length: 1000 }, () => run(random, NOISES[name], 0));
  expect(results.filter(({ outcome }) => outcome !== 'alike')).toEqual([]);
  // The p-values are honest where there are enough of them to count.
  expect(results.filter(({ lag }) => lag.p < 0.05).length).toBeLessThan(70);
});

test.for(['quiet', 'heavy-tailed', 'drifting', 'loaded'])(
  '1 ms is found in each of 100 runs on a server that is %s',
  (name) => {
    const random = generator(2);
    expect(new Set(Array.from({ length: 100 }, () => run(random, NOISES[name], 1).outcome))).toEqual(
      new Set(['differs']),
    );
  },
);

test('a difference that goes unseen is within the stated bound', () => {
  const random = generator(3);
  for (let turn = 0; turn < 200; turn++)
    expect(lagOf(pairs(random, NOISES.drifting, 0.08)).unseen).toBeGreaterThan(0.08);
});

test('the sign test is exact', () => {
  expect(lagOf([1, 1, 1, 1, 1, 1, 1, 1, 1, -1, 0]).p).toBeCloseTo(22 / 1024, 12);
  expect(lagOf([1, 1, 1]).unseen).toBe(Number.POSITIVE_INFINITY);
});

test('a difference needs a confirming run and a quiet control', () => {
  const random = generator(4);
  const [slow, level] = [pairs(random, NOISES.quiet, 1), pairs(random, NOISES.quiet)];
  expect(judgeTimings({ first: slow })).toEqual({ needs: 'confirming' });
  expect(judgeTimings({ first: slow, confirming: slow })).toEqual({ needs: 'control' });
  expect(judgeTimings({ first: slow, confirming: level }).outcome).toBe('alike');
  expect(judgeTimings({ first: slow, confirming: slow, control: slow }).outcome).toBe('noisy');
});
