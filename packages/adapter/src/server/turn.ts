import type { Admission } from '../filter/request.js';
import { internalError, Refusal } from '../protocol/errors.js';
import type { Params } from '../protocol/message.js';
import type { Peer } from '../protocol/peer.js';
import type { Link } from '../state/service.js';
import type { Tokens } from '../state/tokens.js';
import type { CallContext } from './context.js';
import type { Offer } from './offer.js';
import type { Runtime } from './runtime.js';

/** One authenticated request, as a transport hands it over. */
export interface Incoming extends Link {
  id: string | number;
  params: Params;
  /** Whether it speaks protocol 2026-07-28. */
  modern: boolean;
  peer: Peer;
}

/** A request that the filter has let through. */
export interface Turn extends Admission {
  runtime: Runtime;
  incoming: Incoming;
  offer: Offer;
  context: CallContext;
}

/** Tokens that only this caller can spend, on this server, for this purpose. */
export function tokensFor({ runtime, incoming }: Turn, purpose: string): Tokens {
  return runtime.state.tokens(incoming.principal, purpose);
}

/** What the caller may know of an error. The rest goes to the log. */
export function toRefusal(error: unknown, { log }: Runtime, during: string): Refusal {
  if (error instanceof Refusal) return error;
  log({ level: 'error', event: 'request_failed', message: `${during} failed.`, error });
  return internalError();
}
