import type { Item } from '../policy/item.js';
import { assertKeys, assertObject } from '../policy/keys.js';
import { assertStrings } from '../policy/patterns.js';
import type { Rule } from '../policy/policy.js';
import { assertTier, TIERS, type Tier } from '../policy/tiers.js';
import { fixedLength } from '../policy/uri.js';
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

export interface CompiledTraits {
  /** Gives an item the traits of every key that matches its name or alias. */
  describe(item: Item): Item;
  rules: Rule[];
  namesTier: boolean;
}

interface Key extends Traits {
  pattern: string;
  pieces: string[];
}

type Merged = Traits & Required<Pick<Traits, 'tags'>>;

const MAX_REMEMBERED = 50_000;
const NONE: Merged = { tags: [] };

export function compileTraits(items: Readonly<Record<string, Traits>>): CompiledTraits {
  assertObject(items, 'guard(): "items"');
  const keys = Object.entries(items)
    .map(([pattern, traits]): Key => ({ pattern, pieces: pattern.split('*'), ...checked(pattern, traits) }))
    .sort(bySpecificity);
  const kinds = ['tool', 'prompt', 'resource', 'template', 'event'] as const;

  function traitsOf(name: string, alias = name): Merged {
    const found = keys.filter(({ pieces }) => fillGaps(pieces, name) || (alias !== name && fillGaps(pieces, alias)));
    if (found.length === 0) return NONE;
    return {
      tags: [...new Set(found.flatMap(({ tags = [] }) => tags))],
      tier: found.find(({ tier }) => tier)?.tier,
      capability: found.find(({ capability }) => capability)?.capability,
    };
  }

  // A factory registers the same tools for each request.
  const ofTools = new Map<string, Merged>();
  function remember(tool: string): Merged {
    if (ofTools.size >= MAX_REMEMBERED) ofTools.clear();
    ofTools.set(tool, traitsOf(tool));
    return ofTools.get(tool) as Merged;
  }

  return {
    rules: keys.map(({ pattern }) => ({ pattern, where: 'guard(): "items"', kinds, effect: 'restrict' })),
    namesTier: keys.some(({ tier }) => tier !== undefined),
    describe(item) {
      const { kind, name, alias, description, annotations, tags, tier } = item;
      const found = kind === 'tool' ? (ofTools.get(name) ?? remember(name)) : traitsOf(name, alias);
      if (found === NONE) return item;
      const all = tags.length > 0 ? [...tags, ...found.tags] : found.tags;
      return {
        kind,
        name,
        alias,
        description,
        annotations,
        tags: all,
        tier: found.tier ?? tier,
        capability: found.capability,
      };
    },
  };
}

function checked(pattern: string, traits: Traits): Traits {
  const owner = `guard(): the item "${pattern}"`;
  assertKeys(traits, ['tags', 'tier', 'capability'], owner);
  if (pattern.startsWith('tag:')) throw new Error(`${owner}: a key of "items" is a name or a URI. It cannot be a tag.`);
  // A value that came out undefined would otherwise leave the item open to all.
  if ('tier' in traits) assertTier(traits.tier, owner);
  if ('tags' in traits) assertStrings(traits.tags, `${owner}: "tags"`);
  if ('capability' in traits && (typeof traits.capability !== 'string' || traits.capability === '')) {
    throw new TypeError(`${owner}: "capability" must be a string that is not empty. Leave it out to need none.`);
  }
  return traits;
}

/** An exact name first, then more fixed text, then the higher tier. The order of writing decides nothing. */
function bySpecificity(one: Key, other: Key): number {
  const ranks = ({ pattern, pieces, tier }: Key): number[] => [
    Number(!/[*{]/.test(pattern)),
    fixedLength(pattern),
    -pieces.length,
    tier ? TIERS.indexOf(tier) : -1,
  ];
  const theirs = ranks(other);
  const differences = ranks(one).map((rank, index) => (theirs[index] as number) - rank);
  return differences.find((difference) => difference !== 0) ?? (one.pattern < other.pattern ? 1 : -1);
}
