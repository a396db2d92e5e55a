import { Unavailable } from '@mcp-exposure/adapter/filter';
import { createRemoteJWKSet, customFetch, errors, type JWTPayload, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { fetch } from 'undici';
import type { JwtConfig, TlsConfig } from '../config/types.js';
import type { Network } from '../upstream/network.js';

/** What a verified token says. */
export interface Claims {
  subject: string;
  roles: string[];
  scopes: string[];
}

/** How long a token goes without its signature being checked again, and so how long a withdrawn key may linger. */
const VERIFIED_MS = 60_000;

const wordsOf = (claim: unknown): string[] =>
  (typeof claim === 'string' ? claim.split(/[\s,]+/) : [claim].flat()).filter((word) => typeof word === 'string');

/** Resolves to nothing for a bad token, and rejects if the keys cannot be had. */
export function createVerifier(
  { issuer, jwksUrl, audience, rolesClaim = 'roles' }: JwtConfig,
  network: Network,
  { ca }: TlsConfig,
): (token: string) => Promise<Claims | undefined> {
  const url = new URL(jwksUrl);
  const dispatcher = network.to(url, { ca });
  const remote = createRemoteJWKSet(url, {
    timeoutDuration: 4000,
    [customFetch]: (from, { headers, ...options }) =>
      fetch(from, { ...options, headers: [...headers], dispatcher }) as Promise<never>,
  });
  const keys: Parameters<typeof jwtVerify>[1] = (header, token) =>
    remote(header, token).catch((cause: unknown) => {
      const ofToken = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      throw ofToken.some((kind) => cause instanceof kind) ? cause : new Unavailable({ cause });
    });
  const verified = new LRUCache<string, Claims>({ max: 10_000 });

  function claimsOf(payload: JWTPayload): Claims {
    // Auth0 names a claim by a URL, dots and all, and Keycloak nests it.
    const roles = payload[rolesClaim] ?? rolesClaim.split('.').reduce<unknown>((at, key) => Object(at)[key], payload);
    return { subject: String(payload.sub), roles: wordsOf(roles), scopes: wordsOf(payload.scope ?? payload.scp) };
  }

  return async (token) => {
    const known = verified.get(token);
    if (known) return known;
    try {
      const { payload } = await jwtVerify(token, keys, { issuer, audience, requiredClaims: ['exp', 'sub'] });
      // Everyone with an empty or null subject would be one caller.
      if (!payload.sub || typeof payload.sub === 'object') return undefined;
      const claims = claimsOf(payload);
      verified.set(token, claims, { ttl: Math.max(1, Math.min(VERIFIED_MS, Number(payload.exp) * 1000 - Date.now())) });
      return claims;
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      return undefined;
    }
  };
}
