import type { Kind } from '../protocol/methods.js';
import type { Tier } from './tiers.js';

/** What a policy knows about a tool, prompt, resource, template or type of event. */
export interface Item {
  readonly kind: Kind;
  /** What callers ask for: a name, a URI or a URI template. */
  readonly name: string;
  /** A second name that patterns match: a tool's ability name, or the template that serves a URI. */
  readonly alias?: string;
  readonly description?: string;
  /** A tool's hints, such as `readOnlyHint`. */
  readonly annotations?: {
    readonly readOnlyHint?: boolean;
    readonly destructiveHint?: boolean;
    readonly idempotentHint?: boolean;
    readonly openWorldHint?: boolean;
  };
  readonly tags: readonly string[];
  readonly tier: Tier;
  readonly capability?: string;
}
