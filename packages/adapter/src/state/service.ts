import type { Log } from '../log.js';
import type { Principal } from '../policy/principal.js';
import { RpcError } from '../protocol/errors.js';
import type { RpcMessage, RpcRequest, RpcResponse } from '../protocol/message.js';
import type { Session } from './sessions.js';
import type { State } from './state.js';
import type { Fields } from './store.js';

/** The reason of a link's signal when the client cancelled the request, and did not merely go away. */
export const CANCELLED = 'cancelled';

/** An error that a service rejects with, to choose its HTTP status. Without HTTP, or once streaming, it is just sent. */
export class StatusError extends RpcError {
  status = 500;
  headers: Fields = {};
}

/** What a transport knows about a request besides the message itself. */
export interface Link {
  principal: Principal;
  session?: Session;
  /** Over HTTP only. */
  headers?: Headers;
  signal: AbortSignal;
  /** Asks again who holds this request's credential. Nothing if it no longer logs in. Rejects during an outage. */
  reauthenticate(): Promise<Principal | undefined>;
  /** With OAuth only. Turns the refusal of this request into a 403 that asks for the scope. */
  challenge?(scope: string): void;
  /** Sends a notification or request that belongs to this request. */
  send(message: { id?: string; method: string; params?: object }): void;
  /** Resolves once the client has read what was sent, or has gone. */
  drained?(): Promise<void>;
  /** Sets the `extra` of this request's session, or of the one that its handshake opens. */
  remember?(extra: Fields): Promise<void>;
}

/** One server, as HTTP and stdio see it. */
export interface Service {
  state: State;
  log: Log;
  /** Throws an `RpcError` unless this is a message of a version that the server speaks. */
  classify(message: unknown, headers?: Headers): 'legacy' | 'modern';
  /** Resolves to nothing as soon as the request is aborted. */
  answer(request: RpcRequest, modern: boolean, link: Link): Promise<RpcResponse | undefined>;
  /** Announces changes to a session, and resolves when its stream ends. */
  watch(link: Link & { session: Session }, onReady: () => void): Promise<void>;
  /** Hears of a client's notification. */
  notified?(message: RpcMessage, link: Link): Promise<void>;
  /** Hears that a client has ended its session. */
  ended?(link: Link & { session: Session }): Promise<void>;
  /** Hears of a request that the transport refused: a failed login, or a session that is not the caller's. */
  refused?(reason: string, principal?: Principal): void;
  /** What the caller may know of an error. The rest goes to the log. */
  explain(error: unknown): RpcError;
}
