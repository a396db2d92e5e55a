import type { JsonObject } from '../model/json.js';
import type { Principal } from '../model/plan.js';
import type { Exchange } from '../model/result.js';
import type { Fault } from './channel.js';
import type { McpRequest } from './message.js';

/** An exchange, with how long it took and the kind of its failure. */
export interface Reply extends Exchange {
  ms: number;
  fault?: Fault;
  /** The HTTP method, where it is not POST. */
  verb?: 'GET' | 'DELETE';
  /** Query parameters that were added to the principal's URL. */
  query?: Record<string, string>;
  /** What the client declared in its handshake, if anything. */
  clientCapabilities?: JsonObject;
  /** The task that the server started for it. Once that has ended, `response` is its result. */
  task?: string;
  /** The id of the first event of the answer's stream. */
  eventId?: string;
}

/** Unusual ways to send a request. */
export interface SendOptions {
  /** `null` makes it a notification. */
  id?: number | string | null;
  /** Uses this principal's credentials on this connection's session. */
  as?: Principal;
  /** It may be sent again although it may have run. Unless told, only the handshake, pings and lists are. */
  harmless?: boolean;
  /** No other request of the run is under way meanwhile. */
  alone?: boolean;
  /** Waits only this long, and takes silence as an outcome and not as a broken server. */
  patienceMs?: number;
  /** Ends the request early, by cancelling it or by dropping its connection. */
  interrupt?: { by: 'cancel' | 'drop'; afterMs: number };
  /** Keeps a subscription's or a GET's stream open. The reply's `notifications` go on filling. */
  keepOpen?: boolean;
  /** With `false`, a task or a question for the client is the answer. */
  follow?: boolean;
  /** With `false`, a session that the server has ended is not replaced. */
  renew?: boolean;
}

export type Send = (request: McpRequest, options?: SendOptions) => Promise<Reply>;
