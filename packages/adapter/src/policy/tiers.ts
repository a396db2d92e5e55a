/** How much a caller may do. Each tier includes the ones before it. */
export type Tier = 'read' | 'write' | 'admin';

export const TIERS: readonly Tier[] = ['read', 'write', 'admin'];

export const DEFAULT_SCOPES: Readonly<Record<Tier, string>> = {
  read: 'mcp:read',
  write: 'mcp:write',
  admin: 'mcp:admin',
};

export function assertTier(tier: unknown, owner: string): Tier {
  if (TIERS.includes(tier as Tier)) return tier as Tier;
  throw new Error(`${owner} has the unknown tier ${JSON.stringify(tier)}. Use one of: ${TIERS.join(', ')}.`);
}

/** Whether `held` includes `needed`. A tier that is unknown or absent includes nothing, and nothing includes it. */
export function reaches(held: Tier | undefined, needed: Tier): boolean {
  const rank = TIERS.indexOf(needed);
  return rank >= 0 && TIERS.indexOf(held as Tier) >= rank;
}

/** The highest tier that a credential's scopes allow. One without scopes is not clamped; unknown scopes allow none. */
export function tierOfScopes(scopes: readonly string[] | undefined, names: Record<Tier, string>): Tier | undefined {
  return scopes === undefined ? 'admin' : TIERS.findLast((tier) => scopes.includes(names[tier]));
}
