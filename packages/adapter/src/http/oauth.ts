const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Tells clients where to get a token. Verifying it is the job of `authenticate`. */
export interface OAuthOptions {
  /** Where clients reach this process, such as `https://mcp.example.com`. With a route, it is a token's audience. */
  origin: string;
  /** The issuers' URLs. */
  authorizationServers: readonly string[];
}

/**
 * RFC 9728. A client asks for every scope named here at its first login, so `scope` is the least one. SDK 2's builder
 * takes a single issuer, and wants that issuer's own metadata.
 */
export function resourceMetadata(
  { origin, authorizationServers }: OAuthOptions,
  { route, name, scope }: { route: string; name: string; scope?: string },
): object {
  return {
    resource: new URL(route, origin).href,
    resource_name: name,
    authorization_servers: authorizationServers,
    scopes_supported: scope && [scope],
    bearer_methods_supported: ['header'],
  };
}

export function metadataPath(route: string): string {
  return route === '/' ? METADATA_PATH : METADATA_PATH + route;
}

/** The `WWW-Authenticate` header of a 401 or a 403. */
export function challenge(
  oauth: OAuthOptions | undefined,
  route: string,
  { error, scope }: { error?: 'invalid_token' | 'insufficient_scope'; scope?: string },
): string {
  const metadata = oauth && new URL(metadataPath(route), oauth.origin).href;
  const parameters = Object.entries({ error, scope, resource_metadata: metadata }).flatMap(([name, value]) =>
    // What RFC 6750 does not allow in a value would end it, or the header.
    value ? [`${name}="${value.replace(/[^ !#-[\]-~]/gu, encodeURIComponent)}"`] : [],
  );
  return `Bearer ${parameters.join(', ') || 'realm="mcp"'}`;
}
