import { type Awaitable, within } from '../deadline.js';
import type { Log } from '../log.js';
import { Refusal, type RpcError, toRpcError } from '../protocol/errors.js';
import { assertPrincipal, type Principal } from './principal.js';

/** Asks who is calling. A lookup that throws, hangs or gives no proper principal lets nobody in. */
export async function identify(
  { limits, log }: { limits: { waitMs: number }; log: Log },
  lookup: () => Awaitable<Principal | undefined | null>,
): Promise<Principal | undefined> {
  try {
    const principal = await within(limits.waitMs, lookup());
    return principal ? assertPrincipal(principal) : undefined;
  } catch (error) {
    log({
      level: 'error',
      event: 'authentication_failed',
      message: 'Authentication failed, so the caller was refused.',
      error,
    });
    return undefined;
  }
}

export function authenticationRequired(): RpcError {
  return toRpcError(new Refusal('authentication_required', 'Authentication is required. Send a valid credential.'));
}
