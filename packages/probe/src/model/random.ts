import { createHash } from 'node:crypto';

/** Bytes fixed by the seed and a label, so that no choice depends on the order in which others were made. */
export const seeded = (seed: number, label: string): Buffer => createHash('sha256').update(`${seed}:${label}`).digest();

/** Up to `count` of the values, in their own order, chosen by the seed. */
export function sample<T>(values: readonly T[], count: number, seed: number): T[] {
  if (values.length <= count) return [...values];
  const chosen = new Set<number>();
  for (let draw = 0; chosen.size < count; draw++) chosen.add(seeded(seed, `${draw}`).readUInt32BE() % values.length);
  return values.filter((_, index) => chosen.has(index));
}
