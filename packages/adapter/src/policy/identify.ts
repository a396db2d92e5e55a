import { type Awaitable, within } from '../deadline.js';
import type { Log } from '../log.js';
import { Refusal, type RpcError, toRpcError, Unavailable } from '../protocol/errors.js';
import { assertPrincipal, type Principal, PrincipalError } from './principal.js';

/**
 * Asks who is calling. A lookup that throws or gives no proper principal lets nobody in.
 *
 * @throws `Unavailable` if the lookup hangs or throws one, since that says nothing about the credential.
 */
export async function identify(
  { limits, log }: { limits: { waitMs: number }; log: Log },
  lookup: () => Awaitable<Principal | undefined | null>,
): Promise<Principal | undefined> {
  async function attempt(): Promise<Principal | undefined> {
    try {
      const principal = await lookup();
      return principal ? assertPrincipal(principal) : undefined;
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      const message = 'Authentication failed, so the caller was refused.';
      const reason = error instanceof PrincipalError ? ` ${error.message}` : '';
      log({ level: 'error', event: 'authentication_failed', message: message + reason, error });
      return undefined;
    }
  }

  try {
    return await within(limits.waitMs, attempt());
  } catch (error) {
    const message = 'Authentication is unavailable, so the caller was told to try again.';
    log({ level: 'error', event: 'authentication_unavailable', message, error: (error as Error).cause ?? error });
    throw new Unavailable({ cause: error });
  }
}

export function authenticationRequired(): RpcError {
  return toRpcError(new Refusal('authentication_required', 'Authentication is required. Send a valid credential.'));
}
