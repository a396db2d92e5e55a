import { type Caller, createCaller } from '../policy/policy.js';
import { ownerKey, type Principal } from '../policy/principal.js';
import { internalError, paused, Refusal } from '../protocol/errors.js';
import type { Peer, Session } from '../state/sessions.js';
import { type Tokens, tokensOf } from '../state/tokens.js';
import type { CallContext } from './context.js';
import type { Offer, Runtime } from './runtime.js';

/** What MCP lets a request carry, once an SDK has checked it against the method's schema. */
export interface Params {
  name: string;
  uri: string;
  arguments?: Record<string, unknown>;
  cursor?: string;
  inputResponses?: unknown;
  requestState?: unknown;
  _meta?: Record<string, unknown>;
  [other: string]: unknown;
}

/** One authenticated request, as a transport hands it over. */
export interface Exchange {
  id: string | number;
  params: Params;
  /** Whether it speaks protocol 2026-07-28. */
  modern: boolean;
  principal: Principal;
  peer: Peer;
  session?: Session;
  /** Over HTTP only. */
  headers?: Headers;
  signal: AbortSignal;
  /** Asks again who holds this request's credential. Nothing if it no longer logs in. */
  reauthenticate(): Promise<Principal | undefined>;
  /** Sends a notification or request that belongs to this request. */
  send(message: { id?: string; method: string; params?: object }): void;
}

/** What a transport knows about a request besides the message itself. */
export type Link = Omit<Exchange, 'id' | 'params' | 'peer' | 'modern'>;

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
  const settings = await server.settings();
  const caller = createCaller(policy, settings, { serverId: server.id, principal, client: peer.client }, log);
  return { runtime, exchange, offer, caller, context: { server, principal, client: peer.client, signal } };
}

export function assertNotPaused({ caller }: Turn): void {
  if (caller.settings.paused) throw paused();
}

/** Tokens that only this caller can spend, on this server, for this purpose. */
export function tokensFor({ runtime, exchange }: Turn, purpose: string): Tokens {
  return tokensOf(runtime.store, [runtime.server.id, ownerKey(exchange.principal), purpose], runtime.limits.tokenMs);
}

/** What the caller may know of an error. The rest goes to the log. */
export function toRefusal(error: unknown, { log }: Runtime, during: string): Refusal {
  if (error instanceof Refusal) return error;
  log({ level: 'error', event: 'request_failed', message: `${during} failed.`, error });
  return internalError();
}
