import type { Log } from '../log.js';
import type { Principal } from '../policy/principal.js';
import type { RpcError } from '../protocol/errors.js';
import type { RpcRequest, RpcResponse } from '../protocol/message.js';
import type { Session } from './sessions.js';
import type { State } from './state.js';

/** What a transport knows about a request besides the message itself. */
export interface Link {
  principal: Principal;
  session?: Session;
  /** Over HTTP only. */
  headers?: Headers;
  signal: AbortSignal;
  /** Asks again who holds this request's credential. Nothing if it no longer logs in. Rejects during an outage. */
  reauthenticate(): Promise<Principal | undefined>;
  /** Sends a notification or request that belongs to this request. */
  send(message: { id?: string; method: string; params?: object }): void;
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
  /** Hears of a request that the transport refused: a failed login, or a session that is not the caller's. */
  refused?(reason: string, principal?: Principal): void;
  /** What the caller may know of an error. The rest goes to the log. */
  explain(error: unknown): RpcError;
}
