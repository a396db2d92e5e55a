import { assertKeys } from '../policy/keys.js';

/** How much one principal, or all the principals of one site, may hold. */
export interface Quota {
  /** Past it, the session that was used longest ago ends. Default 200 for a principal, 2,000 for a site. */
  sessions: number;
  /** Unspent tokens. Past it, the oldest is void. Default 100 and 1,000. */
  tokens: number;
  /** Tasks and other handles of one kind. Past it, the oldest is forgotten. Default 500 and 2,000. */
  handles: number;
  /** Notification streams in each process. Default half of `streams`, and at most 100 for a principal. */
  streams: number;
  /** Subscribed resources. Default 10 and 100 times `subscriptions`. */
  subscriptions: number;
}

/** Bounds on what callers can make a server hold. */
export interface Limits {
  /** How long an idle session lasts. Default one hour. */
  sessionMs: number;
  /** How long a confirmation token lasts, and how long a client has to answer a handler. Default 15 minutes. */
  tokenMs: number;
  /** How long a notification stream stays open over HTTP. Default 24 hours. */
  streamMs: number;
  /** How long the store, `authenticate` or a lazy registration may keep a request waiting. Default 5,000. */
  waitMs: number;
  /** Subscribed resources for each session or stream. Default 100. */
  subscriptions: number;
  /** Open notification streams for each process. Default 1,000. */
  streams: number;
  /** For each principal. */
  principal?: Partial<Quota>;
  /** For the principals that have one `siteId`, together. */
  site?: Partial<Quota>;
}

export type ResolvedLimits = Limits & Record<'principal' | 'site', Quota>;

const MINUTE = 60_000;
const DEFAULTS = {
  sessionMs: 60 * MINUTE,
  tokenMs: 15 * MINUTE,
  streamMs: 24 * 60 * MINUTE,
  waitMs: 5000,
  subscriptions: 100,
  streams: 1000,
};

export function resolveLimits({ principal = {}, site = {}, ...given }: Partial<Limits>, owner: string): ResolvedLimits {
  const limits = override(DEFAULTS, given, `${owner}: "limits"`);
  const { subscriptions } = limits;
  const streams = Math.ceil(limits.streams / 2);
  return {
    ...limits,
    principal: override(
      { sessions: 200, tokens: 100, handles: 500, streams: Math.min(streams, 100), subscriptions: 10 * subscriptions },
      principal,
      `${owner}: "limits.principal"`,
    ),
    site: override(
      { sessions: 2000, tokens: 1000, handles: 2000, streams, subscriptions: 100 * subscriptions },
      site,
      `${owner}: "limits.site"`,
    ),
  };
}

function override<T extends Record<string, number>>(defaults: T, given: Partial<T>, owner: string): T {
  assertKeys(given, Object.keys(defaults), owner);
  for (const [key, value] of Object.entries(given)) assertCount(value, `${owner}: "${key}"`);
  return { ...defaults, ...given };
}

export function assertCount(value: unknown, name: string): void {
  // A timer set for longer would fire at once.
  if (Number.isInteger(value) && Number(value) >= 1 && Number(value) < 2 ** 31) return;
  throw new Error(`${name} must be a whole number from 1 to ${2 ** 31 - 1}.`);
}
