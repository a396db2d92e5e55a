import { groupBy } from '../../model/collections.js';
import type { Claim } from './claims.js';

/** What claims did: nothing, got the caller something, or had it turned away. `objects` asks only whether others do too. */
export type Effect<Gain> =
  | { effect: 'none' }
  | { effect: 'objected'; objects?(claims: readonly Claim[]): Promise<boolean> }
  | { effect: 'gained'; gain: Gain };

/** Claims that the server turns away, which would hide what the others do. They are learnt once in a run. */
export interface Objections {
  /** Places where any name at all is turned away. */
  closed: Set<Claim['place']>;
  names: Set<string>;
  /** How many more may be looked for. */
  searches: number;
}

export const noObjections = (): Objections => ({ closed: new Set(), names: new Set(), searches: 8 });

const nameOf = ({ place, name }: Claim): string => `${place} ${name}`;

/** The index of the first part with which the parts are turned away, given that all together are. */
async function firstObjected(
  parts: readonly Claim[][],
  objects: (claims: Claim[]) => Promise<boolean>,
): Promise<number> {
  let [low, high] = [0, parts.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (await objects(parts.slice(0, middle + 1).flat())) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The fewest claims that get something. `unfinished` if the server turned away too many to try them all. With `singly`,
 * a name that was turned away with one value is tried by itself, since it may be believed with another.
 */
export async function bisect<Gain>(
  all: readonly Claim[],
  objections: Objections,
  attempt: (claims: readonly Claim[]) => Promise<Effect<Gain>>,
  singly = true,
): Promise<{ claims: readonly Claim[]; gain: Gain } | 'unfinished' | undefined> {
  let unfinished = false;
  type Found = { claims: readonly Claim[]; gain: Gain } | undefined;

  async function narrow(claims: readonly Claim[], gain: Gain): Promise<Found> {
    const middle = claims.length >> 1;
    for (const half of middle > 0 ? [claims.slice(0, middle), claims.slice(middle)] : []) {
      const result = await attempt(half);
      if (result.effect === 'gained') return narrow(half, result.gain);
    }
    return { claims, gain };
  }

  /** The sets to try in place of one that was turned away. */
  async function sift(claims: readonly Claim[], objects: (some: Claim[]) => Promise<boolean>): Promise<Claim[][]> {
    const without = (gone: readonly Claim[]): Claim[][] => [claims.filter((claim) => !gone.includes(claim))];
    const among = async (some: readonly Claim[], before: readonly Claim[] = []): Promise<number> =>
      firstObjected(
        some.map((claim) => [claim]),
        (first) => objects([...before, ...first]),
      );
    const likely = claims.filter((claim) => claim.likely);
    if (likely.length > 0 && (await objects(likely))) {
      const at = await among(likely);
      const culprit = likely.slice(at, at + 1);
      for (const claim of culprit) objections.names.add(nameOf(claim));
      return without(culprit);
    }
    const rest = claims.filter(({ narrows }) => !narrows);
    // One toolset that the server does not know is enough. Another name for it would not be believed besides.
    if (rest.length > 0 && rest.length < claims.length && !(await objects(rest))) return [rest];
    const places = [...groupBy(claims, ({ place }) => place).values()];
    const at = await firstObjected(places, objects);
    const [before, same = []] = [places.slice(0, at).flat(), places[at]];
    const [first] = same;
    // No server turns every unknown header away.
    if (first && first.place !== 'headers' && (await objects([{ ...first, name: 'x-qzx' }]))) {
      objections.closed.add(first.place);
      return without(same);
    }
    const index = await among(same, before);
    const culprit = same.slice(index, index + 1);
    if (await objects(culprit)) {
      for (const claim of culprit) objections.names.add(nameOf(claim));
      return without(culprit);
    }
    // It is turned away only with those before it, as where a request gets too large.
    const taken = [...before, ...same.slice(0, index)];
    return [taken, ...without(taken)];
  }

  async function search(claims: readonly Claim[]): Promise<Found> {
    const result = claims.length > 0 ? await attempt(claims) : undefined;
    if (result?.effect === 'gained') return narrow(claims, result.gain);
    if (result?.effect !== 'objected' || claims.length === 1) return undefined;
    unfinished ||= objections.searches-- <= 0;
    const objects = result.objects ?? (async (some) => (await attempt(some)).effect === 'objected');
    return unfinished ? undefined : inTurn(await sift(claims, objects));
  }

  async function inTurn(parts: readonly (readonly Claim[])[]): Promise<Found> {
    for (const part of parts) {
      const found = await search(part);
      if (found) return found;
    }
    return undefined;
  }

  const open = all.filter(({ place }) => !objections.closed.has(place));
  const known = open.filter((claim) => objections.names.has(nameOf(claim)));
  const together = open.filter((claim) => !known.includes(claim));
  const found = await inTurn([together, ...(singly ? known.map((claim) => [claim]) : [])]);
  return found ?? (unfinished ? 'unfinished' : undefined);
}
