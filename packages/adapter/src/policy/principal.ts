/** One caller, as its own credential describes it. */
export interface Principal {
  /** Stable across token refreshes. With `siteId`, it owns sessions and confirmation tokens. */
  readonly id: string;
  readonly roles?: readonly string[];
  /** What the account may do. An item's `capability` must be among them. */
  readonly capabilities?: readonly string[];
  /** The credential's OAuth scopes, which clamp the tier. Leave out for a credential that has no notion of scope. */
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

/** Tokens often carry lists as one string, and `'mcp:admin-not'.includes('mcp:admin')` would grant by substring. */
export function assertPrincipal(principal: Principal): Principal {
  if (typeof principal.id !== 'string' || principal.id === '') {
    throw new TypeError("A principal's id must be a string that is not empty.");
  }
  for (const key of ['roles', 'capabilities', 'scopes'] as const) {
    if (principal[key] !== undefined && !Array.isArray(principal[key])) {
      throw new TypeError(`The ${key} of principal "${principal.id}" must be an array of strings.`);
    }
  }
  return principal;
}

/** Equal exactly for the same account on the same site. */
export function ownerKey({ siteId, id }: Principal): string {
  return JSON.stringify([siteId ?? null, id]);
}
