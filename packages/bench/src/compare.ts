/** What one side of a comparison cost, in milliseconds. */
export interface Cost {
  cpu: number;
  wall: number;
}

/** Two sides, measured in turns. `ratio` is the median, over the rounds, of our CPU time to theirs. */
export interface Comparison {
  what: string;
  ours: Cost;
  theirs: Cost;
  ratio: number;
  rounds: number;
}

/** No round begins after this long, which keeps the whole benchmark to minutes on a slow machine. */
const PATIENCE_MS = 45_000;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (Number(sorted[Math.floor(middle)]) + Number(sorted[Math.ceil(middle)])) / 2;
}

/** The sides take turns to go first, so that a machine which speeds up or slows down favours neither. */
export async function compare(
  what: string,
  rounds: number,
  sides: Record<'ours' | 'theirs', () => Promise<Cost>>,
): Promise<Comparison> {
  const costs: Record<keyof typeof sides, Cost[]> = { ours: [], theirs: [] };
  const deadline = performance.now() + PATIENCE_MS;
  for (let round = 0; round < rounds && performance.now() < deadline; round++) {
    for (const side of round % 2 ? (['theirs', 'ours'] as const) : (['ours', 'theirs'] as const)) {
      costs[side].push(await sides[side]());
    }
  }
  const typical = (all: Cost[]): Cost => ({
    cpu: median(all.map(({ cpu }) => cpu)),
    wall: median(all.map(({ wall }) => wall)),
  });
  const ratio = median(costs.ours.map(({ cpu }, round) => cpu / Number(costs.theirs[round]?.cpu)));
  return { what, ours: typical(costs.ours), theirs: typical(costs.theirs), ratio, rounds: costs.ours.length };
}
