import type { Caller } from '../policy/policy.js';
import type { Principal } from '../policy/principal.js';
import type { Entry } from './catalog.js';
import { lookUp } from './lookup.js';
import type { Credentials } from './rules.js';
import type { Guarded, Message, RequestContext } from './sdk.js';

/** One authenticated request. SDK 2 asks about an item before dispatch too, and both must get the same answer. */
export interface Exchange {
  credentials: Credentials;
  principal: Principal;
  caller(): Promise<Caller>;
  lookUp(request: Message): Promise<Entry[]>;
}

/** Nothing, if the credentials name no one. */
export async function openExchange(
  { mcp, rules, catalog }: Guarded,
  credentials: Credentials,
): Promise<Exchange | undefined> {
  const principal = await rules.identify(credentials);
  if (!principal) return undefined;
  let reading: Promise<Caller> | undefined;
  const caller = (): Promise<Caller> => (reading ??= rules.callerFor(principal, mcp.server.getClientVersion()));
  const lookups = new Map<string, Promise<Entry[]>>();

  return {
    credentials,
    principal,
    caller,
    lookUp(request) {
      const { name, uri, ref } = request.params ?? {};
      const key = JSON.stringify([request.method, name, uri, ref]);
      const found = lookups.get(key) ?? caller().then((known) => lookUp(catalog, request, known));
      lookups.set(key, found);
      return found;
    },
  };
}

export function credentialsOf({ http, requestInfo, authInfo }: RequestContext): Credentials {
  return { headers: http?.req?.headers ?? new Headers(requestInfo?.headers), authInfo: http?.authInfo ?? authInfo };
}
