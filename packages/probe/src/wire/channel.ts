import { isObject, type JsonObject, MAX_DEPTH } from '../model/json.js';
import type { HttpEndpoint } from '../model/plan.js';
import type { Exchange } from '../model/result.js';

/** One message on its way out. */
export interface Frame {
  text: string;
  /** The JSON-RPC id whose answer is awaited. A notification has none. */
  id?: number | string;
  headers: Record<string, string>;
  /** Aborting gives up on the answer, and over HTTP drops the connection. */
  signal: AbortSignal;
  /** Another principal's credentials to send it with. */
  as?: HttpEndpoint;
  /** The acknowledgement of a subscription counts as the answer, and the stream stays open until `signal` aborts. */
  subscription?: boolean;
  /** In place of a message: open the session's event stream, or end the session. */
  verb?: 'GET' | 'DELETE';
  /** A GET is answered by its headers, and its `notifications` go on filling until `signal` aborts. */
  keepOpen?: boolean;
}

/**
 * Why what came back says nothing about the request. `unavailable` is a 502, 503 or 504, `crossed` an answer that is
 * not this request's, and `session` a session that the server has lost and would not replace.
 */
export type Fault =
  | 'timeout'
  | 'dropped'
  | 'unreachable'
  | 'throttled'
  | 'unavailable'
  | 'crossed'
  | 'session'
  | 'unreadable'
  | 'abandoned';

/** What came back for one frame. */
export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  response?: unknown;
  notifications?: unknown[];
  /** The id of the first event of its stream, from which the rest can be asked for again. */
  eventId?: string;
  /** Whether answers to other requests came with it, or in its place. */
  strays?: boolean;
  fault?: Fault;
  failure?: string;
}

/** A way to send frames to one server as one principal. */
export interface Channel {
  transport: Exchange['transport'];
  send(frame: Frame): Promise<Answer>;
  close(): Promise<void>;
}

/** What a channel tells its connection. */
export interface Listener {
  /** A notification or a request from the server. */
  message(message: JsonObject): void;
  /** The server broke the transport's rules, or went away. */
  trouble(reason: string): void;
  /** A line on stdout that is not JSON-RPC. */
  junk(line: string): void;
}

/** A flood of notifications proves nothing more than the first of them. */
export const MAX_NOTIFICATIONS = 1000;

export const failed = (fault: Fault, failure: string): Answer => ({ fault, failure });
export const abandoned = (): Answer => failed('abandoned', 'the kit stopped waiting');
export const tooDeep = (): Answer => failed('unreadable', `the answer is JSON nested over ${MAX_DEPTH} deep`);
export const tooLarge = (limit: number): Answer =>
  failed('unreadable', `the answer is over ${limit} bytes (limits.answerBytes)`);

export const isResponse = (message: unknown): message is JsonObject =>
  isObject(message) && !('method' in message) && ('result' in message || 'error' in message);

/** Whether a message is the answer to the request with this id. Some servers give a number back as a string. */
export const answers = (message: unknown, id: unknown): boolean =>
  isResponse(message) && String(message.id) === String(id);

export const isAcknowledgement = (message: unknown): boolean =>
  isObject(message) && message.method === 'notifications/subscriptions/acknowledged';
