import { type Caller, createCaller } from '../policy/policy.js';
import { internalError, paused, Refusal } from '../protocol/errors.js';
import type { Params } from '../protocol/message.js';
import type { Peer } from '../protocol/peer.js';
import type { Link } from '../state/service.js';
import type { Tokens } from '../state/tokens.js';
import type { CallContext } from './context.js';
import type { Offer, Runtime } from './runtime.js';

/** One authenticated request, as a transport hands it over. */
export interface Exchange extends Link {
  id: string | number;
  params: Params;
  /** Whether it speaks protocol 2026-07-28. */
  modern: boolean;
  peer: Peer;
}

/** A request with all that deciding it needs, read when it arrived. */
export interface Turn {
  runtime: Runtime;
  exchange: Exchange;
  offer: Offer;
  caller: Caller;
  context: CallContext;
}

/** The registry is loaded first, so that the first request after a lazy start is gated like any other. */
export async function beginTurn(runtime: Runtime, exchange: Exchange): Promise<Turn> {
  const { server, policy, log } = runtime;
  const { principal, peer, signal } = exchange;
  const offer = await runtime.offer();
  const settings = await runtime.state.settingsFor(principal.siteId);
  const caller = createCaller(policy, settings, { serverId: server.id, principal, client: peer.client }, log);
  return { runtime, exchange, offer, caller, context: { server, principal, client: peer.client, signal } };
}

export function assertNotPaused({ caller }: Turn): void {
  if (caller.settings.paused) throw paused();
}

/** Tokens that only this caller can spend, on this server, for this purpose. */
export function tokensFor({ runtime, exchange }: Turn, purpose: string): Tokens {
  return runtime.state.tokens(exchange.principal, purpose);
}

/** What the caller may know of an error. The rest goes to the log. */
export function toRefusal(error: unknown, { log }: Runtime, during: string): Refusal {
  if (error instanceof Refusal) return error;
  log({ level: 'error', event: 'request_failed', message: `${during} failed.`, error });
  return internalError();
}
