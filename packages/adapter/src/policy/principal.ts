/** One caller, as its own credential describes it. */
export interface Principal {
  /** Stable across token refreshes. With `siteId`, it owns sessions and confirmation tokens. */
  readonly id: string;
  readonly roles?: readonly string[];
  /** What the account may do. An item's `capability` must be among them. */
  readonly capabilities?: readonly string[];
  /** The credential's OAuth scopes, which clamp the tier. Leave the key out for a credential without them: `undefined` grants nothing. */
  readonly scopes?: readonly string[];
  /** The site or tenant that the caller acts on. */
  readonly siteId?: string;
  /** Anything else that policies and handlers need. */
  readonly attributes?: Readonly<Record<string, unknown>>;
}

/** What a client says about itself. Anyone can say anything here, so it protects nothing. */
export interface ClientHint {
  readonly name: string;
  readonly version: string;
}

/** A mistake in what `authenticate` returned. */
export class PrincipalError extends TypeError {}

const KEYS = ['id', 'roles', 'capabilities', 'scopes', 'siteId', 'attributes'];

/** Returns the principal as the gates may read it. A slip must not leave a caller without its clamp or its site. */
export function assertPrincipal(principal: Principal): Principal {
  const { id, siteId } = principal;
  if (typeof id !== 'string' || id === '')
    throw new PrincipalError("A principal's id must be a string that is not empty.");
  const unknown = Object.keys(principal).find((key) => !KEYS.includes(key));
  if (unknown !== undefined) {
    throw new PrincipalError(
      `Principal "${id}" has the unknown key "${unknown}". Use ${KEYS.join(', ')}, and put anything else in attributes.`,
    );
  }
  // Tokens often carry lists as one string, and `'mcp:admin-not'.includes('mcp:admin')` would grant by substring.
  for (const key of ['roles', 'capabilities', 'scopes'] as const) {
    if (principal[key] !== undefined && !Array.isArray(principal[key])) {
      throw new PrincipalError(`The ${key} of principal "${id}" must be an array of strings.`);
    }
  }
  if (siteId === null) return assertPrincipal({ ...principal, siteId: undefined });
  if (typeof siteId === 'object') throw new PrincipalError(`The siteId of principal "${id}" must be a string.`);
  return 'scopes' in principal && principal.scopes === undefined ? { ...principal, scopes: [] } : principal;
}

/** Equal exactly for the same account on the same site. */
export function ownerKey({ siteId, id }: Principal): string {
  return JSON.stringify([siteId ?? null, id]);
}
