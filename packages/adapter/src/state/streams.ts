import { ownerKey, type Principal } from '../policy/principal.js';
import { Refusal } from '../protocol/errors.js';
import type { ResolvedLimits } from './limits.js';

/** The notification streams that are open in this process. */
export interface Streams {
  /**
   * Counts a stream, with the subscriptions that it holds itself, until the returned function is called.
   *
   * @throws A refusal if that would pass a limit.
   */
  admit(principal: Principal, end: () => void, subscriptions?: number): () => void;
  endAll(): void;
}

export function tooManySubscriptions(limit: number): Refusal {
  return new Refusal('too_many_subscriptions', `At most ${limit} resources can be subscribed to at once.`);
}

/** Throws if the principal, or its site, has too many. `held` is all that the site holds. */
export function assertSubscriptionQuota(
  limits: ResolvedLimits,
  principal: Principal,
  held: readonly { owner: string; subscriptions: number }[],
): void {
  const owner = ownerKey(principal);
  const shares: Record<'principal' | 'site', typeof held> = {
    principal: held.filter((one) => one.owner === owner),
    site: principal.siteId === undefined ? [] : held,
  };
  for (const holder of ['principal', 'site'] as const) {
    const limit = limits[holder].subscriptions;
    if (shares[holder].reduce((sum, one) => sum + one.subscriptions, 0) > limit) throw tooManySubscriptions(limit);
  }
}

export function createStreams(limits: ResolvedLimits): Streams {
  const open = new Set<{ owner: string; site?: string; subscriptions: number; end(): void }>();
  return {
    admit(principal, end, subscriptions = 0) {
      const stream = { owner: ownerKey(principal), site: principal.siteId, subscriptions, end };
      const ofSite = [...open, stream].filter(({ site }) => site === stream.site);
      if (
        open.size >= limits.streams ||
        ofSite.filter(({ owner }) => owner === stream.owner).length > limits.principal.streams ||
        (stream.site !== undefined && ofSite.length > limits.site.streams)
      ) {
        throw new Refusal('too_many_streams', 'Too many streams are open. Try again later.');
      }
      assertSubscriptionQuota(limits, principal, ofSite);
      open.add(stream);
      return () => void open.delete(stream);
    },
    endAll() {
      for (const { end } of open) end();
    },
  };
}
