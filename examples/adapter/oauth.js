import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { createRemoteJWKSet, jwtVerify } from 'jose';

export function protect(servers, { origin, issuer, jwksUrl }) {
  const keys = createRemoteJWKSet(new URL(jwksUrl));

  return createHttpHandler(servers, {
    oauth: { origin, authorizationServers: [issuer] },
    async authenticate({ headers }, server) {
      const token = /^Bearer +(\S+)$/i.exec(headers.get('authorization') ?? '')?.[1];
      if (!token) return undefined;
      // The audience keeps a token for another server from working here. Throwing answers 401.
      const audience = new URL(server.route, origin).href;
      const { payload } = await jwtVerify(token, keys, { issuer, audience, requiredClaims: ['sub', 'exp'] });
      return {
        id: payload.sub,
        roles: payload.roles,
        capabilities: payload.permissions,
        // Never undefined: that would mean a credential whose scope clamps nothing.
        scopes: payload.scope?.split(' ') ?? [],
      };
    },
  });
}
