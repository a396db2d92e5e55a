import { assertTier, type Tier } from '../policy/tiers.js';
import { assertKeys } from '../policy/visibility.js';
import { fillGaps } from '../policy/wildcard.js';

/** What the policy knows about an item beyond its name. */
export interface Traits {
  /** For `tag:` patterns. Callers never see them. */
  tags?: readonly string[];
  /** The lowest tier that may use it. Default `read`, or `write` for a tool that is not marked read-only. */
  tier?: Tier;
  /** What the caller's account must hold. */
  capability?: string;
}

/** Merges the traits of every key that matches one of the names. `wildOnly` is matched by keys with a `*` alone. */
export type TraitsOf = (names: readonly string[], wildOnly?: string) => Traits & { tags: string[] };

export function compileTraits(items: Readonly<Record<string, Traits>>): TraitsOf {
  const rules = Object.entries(items).map(([pattern, traits]) => {
    const owner = `guard(): the item "${pattern}"`;
    assertKeys(traits, ['tags', 'tier', 'capability'], owner);
    if (traits.tier !== undefined) assertTier(traits.tier, owner);
    if (!Array.isArray(traits.tags ?? [])) throw new TypeError(`${owner}: "tags" must be an array of strings.`);
    return { pieces: pattern.split('*'), ...traits };
  });

  return (names, wildOnly) => {
    const merged: ReturnType<TraitsOf> = { tags: [] };
    for (const { pieces, tags = [], tier, capability } of rules) {
      const tried = wildOnly !== undefined && pieces.length > 1 ? [...names, wildOnly] : names;
      if (!tried.some((name) => fillGaps(pieces, name))) continue;
      merged.tags.push(...tags);
      merged.tier = tier ?? merged.tier;
      merged.capability = capability ?? merged.capability;
    }
    return merged;
  };
}
