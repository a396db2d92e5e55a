import type { Runtime } from '../server/runtime.js';

const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Tells clients where to get a token. Verifying it is the job of `authenticate`. */
export interface OAuthOptions {
  /** Where clients reach this process, such as `https://mcp.example.com`. With a route, it is a token's audience. */
  origin: string;
  /** The issuers' URLs. */
  authorizationServers: readonly string[];
}

/** RFC 9728. */
export function resourceMetadata({ origin, authorizationServers }: OAuthOptions, { server, policy }: Runtime): object {
  return {
    resource: new URL(server.route, origin).href,
    resource_name: server.name,
    authorization_servers: authorizationServers,
    scopes_supported: Object.values(policy.scopes),
    bearer_methods_supported: ['header'],
  };
}

export function metadataPath(route: string): string {
  return route === '/' ? METADATA_PATH : METADATA_PATH + route;
}

/** The `WWW-Authenticate` header of a 401. */
export function challenge(oauth: OAuthOptions | undefined, route: string, sentCredential: boolean): string {
  const parameters = [
    ...(sentCredential ? ['error="invalid_token"'] : []),
    ...(oauth ? [`resource_metadata="${new URL(metadataPath(route), oauth.origin).href}"`] : []),
  ];
  return `Bearer ${parameters.join(', ') || 'realm="mcp"'}`;
}
