import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

export const tokenText = /^[!-~]+$/;

const RETRIES = 2;
const LONGEST_WAIT_S = 2;

/** What a token endpoint gave. */
export interface Grant {
  accessToken: string;
  /** In milliseconds since the epoch. */
  expiresAt?: number;
  refreshToken?: string;
}

/** The token endpoint answered, and will not take these credentials. Anything else may pass. */
export class GrantRefused extends Error {}

// Servers send null for what they leave out. An ID token is ignored: the kit never asks who the user is.
const granted = z.object({
  access_token: z.string().regex(tokenText),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
  refresh_token: z.string().nullish(),
});
const refused = z.object({ error: z.string(), error_description: z.string().nullish() });

/** Asks a token endpoint. Only a 429 or 503 is tried again, since after a 502 a single-use token may have been spent. */
export async function requestGrant(endpoint: string, send: () => Promise<Response>, retries = RETRIES): Promise<Grant> {
  const asked = Date.now();
  const response = await send();
  const { ok, status, headers } = response;
  if (retries > 0 && (status === 429 || status === 503)) {
    const seconds = Number(headers.get('retry-after')?.match(/^\d+$/) ?? 1);
    await sleep(1000 * Math.min(seconds, LONGEST_WAIT_S));
    return requestGrant(endpoint, send, retries - 1);
  }
  const answer: unknown = await response.json().catch(() => undefined);
  const token = ok ? granted.safeParse(answer).data : undefined;
  if (token) {
    const { access_token: accessToken, expires_in: life, refresh_token: refreshToken } = token;
    return { accessToken, expiresAt: life && asked + life * 1000, ...(refreshToken && { refreshToken }) };
  }
  const { error = 'no access_token', error_description: detail } = refused.safeParse(answer).data ?? {};
  const Thrown = status < 500 && status !== 429 ? GrantRefused : Error;
  throw new Thrown(`${endpoint} answered HTTP ${status} with ${error}${detail ? ` (${detail})` : ''}`);
}
