import type { Policy } from '../policy/policy.js';
import type { Controls } from '../state/settings.js';

/** A server, with its owner's controls. A binding serves it over HTTP or stdio. */
export interface Server extends Controls {
  readonly id: string;
  readonly name: string;
  readonly description: string | undefined;
  readonly route: string;
  /**
   * Replaces the policy in this process, from the next request, and tells the callers whose lists change. If the new
   * one is wrong, this rejects and the old one stays.
   */
  setPolicy(policy: Policy): Promise<void>;
}
