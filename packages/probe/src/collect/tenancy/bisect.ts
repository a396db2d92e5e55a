import type { Claim } from './claims.js';

/** What claims did: nothing, got the caller something, or had it turned away. */
export type Effect<Gain> = { effect: 'none' } | { effect: 'objected' } | { effect: 'gained'; gain: Gain };

/** Claims that the server turns away, which would hide what the others do. They are learnt once in a run. */
export interface Objections {
  /** Places where any name at all is turned away. */
  closed: Set<Claim['place']>;
  names: Set<string>;
  /** How many more times a set of claims may be split to find them. */
  splits: number;
}

export const noObjections = (): Objections => ({ closed: new Set(), names: new Set(), splits: 24 });

const nameOf = ({ place, name }: Claim): string => `${place} ${name}`;

function halves(claims: readonly Claim[]): Claim[][] {
  return [claims.slice(0, claims.length >> 1), claims.slice(claims.length >> 1)];
}

/** The fewest claims that get something. `unfinished` if the server turned away too many to try them all. */
export async function bisect<Gain>(
  all: readonly Claim[],
  objections: Objections,
  attempt: (claims: readonly Claim[]) => Promise<Effect<Gain>>,
): Promise<{ claims: readonly Claim[]; gain: Gain } | 'unfinished' | undefined> {
  let unfinished = false;
  type Found = { claims: readonly Claim[]; gain: Gain } | undefined;

  async function narrow(claims: readonly Claim[], gain: Gain): Promise<Found> {
    for (const half of claims.length > 1 ? halves(claims) : []) {
      const result = await attempt(half);
      if (result.effect === 'gained') return narrow(half, result.gain);
    }
    return { claims, gain };
  }

  async function search(claims: readonly Claim[]): Promise<Found> {
    const [first] = claims;
    const result = first ? await attempt(claims) : undefined;
    if (result?.effect === 'gained') return narrow(claims, result.gain);
    if (!first || result?.effect !== 'objected') return undefined;
    if (claims.length === 1) objections.names.add(nameOf(first));
    else unfinished ||= objections.splits-- <= 0;
    if (claims.length === 1 || unfinished) return undefined;

    const places = [...new Set(claims.map(({ place }) => place))];
    const whole = places.length === 1 && claims.length === all.filter(({ place }) => place === first.place).length;
    if (whole && (await attempt([{ ...first, name: 'x-qzx' }])).effect === 'objected') {
      objections.closed.add(first.place);
      return undefined;
    }
    const parts =
      places.length > 1 ? places.map((place) => claims.filter((claim) => claim.place === place)) : halves(claims);
    return inTurn(parts);
  }

  async function inTurn(parts: readonly (readonly Claim[])[]): Promise<Found> {
    for (const part of parts) {
      const found = await search(part);
      if (found) return found;
    }
    return undefined;
  }

  const open = all.filter(({ place }) => !objections.closed.has(place));
  // A name that was turned away with one value may be believed with another.
  const singly = open.filter((claim) => objections.names.has(nameOf(claim)));
  const found = await inTurn([open.filter((claim) => !singly.includes(claim)), ...singly.map((claim) => [claim])]);
  return found ?? (unfinished ? 'unfinished' : undefined);
}
