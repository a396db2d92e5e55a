import type { Principal } from '../policy/principal.js';
import { fingerprint } from '../state/fingerprint.js';
import type { AuthInfo, Extra } from './sdk.js';

/** What a request brings to say who sent it. */
export interface Credentials {
  /** Empty over stdio. */
  readonly headers: Headers;
  /** What the server's own bearer middleware verified, if it has any. */
  readonly authInfo?: AuthInfo;
}

export function credentialsOf({ request, requestInfo, authInfo }: Extra = {}): Credentials {
  return { headers: request?.headers ?? new Headers(requestInfo?.headers), authInfo };
}

const ANONYMOUS: Principal = Object.freeze({ id: 'anonymous' });

/**
 * The caller, for a guard without `authenticate`. `clientId` names the app, which many people share.
 *
 * @param tiered - Whether the policy uses tiers. If not, scopes that name none are about something else.
 */
export function principalOf({ authInfo }: Credentials, tierScopes: readonly string[], tiered: boolean): Principal {
  if (!authInfo) return ANONYMOUS;
  const { token, extra, scopes = [] } = authInfo;
  const sub = typeof extra?.sub === 'number' ? String(extra.sub) : extra?.sub;
  const id = typeof sub === 'string' && sub !== '' ? sub : `token:${fingerprint(token)}`;
  const clamps = tiered || tierScopes.some((scope) => scopes.includes(scope));
  return { id, attributes: extra, ...(clamps && { scopes }) };
}
