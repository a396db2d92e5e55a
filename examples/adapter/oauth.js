import { Unavailable } from '@mcp-exposure/adapter';
import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { createRemoteJWKSet, jwtVerify } from 'jose';

export function protect(servers, { origin, issuer, jwksUrl }) {
  const remote = createRemoteJWKSet(new URL(jwksUrl));
  // Keys that cannot be fetched say nothing about the token, so that answers 503.
  const keys = (header, token) =>
    remote(header, token).catch((cause) => {
      throw /MATCHING_KEY|NOT_SUPPORTED/.test(cause.code) ? cause : new Unavailable({ cause });
    });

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
        scopes: payload.scope?.split(' '),
      };
    },
  });
}
