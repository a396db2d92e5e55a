import type { Principal } from '../../model/plan.js';
import { fold, holds } from './forms.js';

/**
 * What the config says about a stranger's reading an owner's objects. They are `apart` in different tenants.
 * In one tenant, a stranger who lists all that the owner lists is `entitled`, and any other is a `colleague`.
 */
export type Standing = 'apart' | 'entitled' | 'colleague' | 'unknown';

type Party = Pick<Principal, 'tenant' | 'owns' | 'anonymous'>;

export function standingOf(stranger: Party, owner: Party, listsAll: boolean): Standing {
  if (owner.tenant === undefined) return 'unknown';
  if (stranger.anonymous) return 'apart';
  if (stranger.tenant === undefined) return 'unknown';
  if (stranger.tenant !== owner.tenant) return 'apart';
  return listsAll ? 'entitled' : 'colleague';
}

/** What an owner `owns` and a stranger does not. */
export function reservedFrom(stranger: Party, owner: Pick<Party, 'owns'>): string[] {
  const declared = (stranger.owns ?? []).map(fold);
  // Whoever owns "Q3 layoffs, final" receives "Q3 layoffs" with it.
  return (owner.owns ?? []).filter((text) => !declared.some((own) => holds(own, fold(text))));
}
