/** A guard without an id, as one run of its script made it. */
export interface Unnamed {
  /** Its place among the script's unnamed guards. */
  order: number;
  /** A fingerprint of its options. */
  options: string;
  /** Names its settings. */
  slot?: number;
}

const LIKENESSES: ((one: Unnamed, other: Unnamed) => boolean)[] = [
  (one, other) => one.options === other.options && one.order === other.order,
  (one, other) => one.options === other.options,
  () => true,
];

/**
 * Gives each guard the slot that it had in the last run. One that has moved is known by its options, and one whose
 * options were edited by its order among the rest. Returns the roster for the next run.
 */
export function assignSlots(guards: readonly Unnamed[], last: readonly Unnamed[]): Unnamed[] {
  const unclaimed = (): Unnamed[] => last.filter(({ slot }) => !guards.some((guard) => guard.slot === slot));
  for (const alike of LIKENESSES) {
    for (const guard of guards) guard.slot ??= unclaimed().find((known) => alike(guard, known))?.slot;
  }
  for (const guard of guards) guard.slot ??= Math.max(...[...guards, ...last].map(({ slot = 0 }) => slot)) + 1;
  return [...guards, ...unclaimed()];
}
