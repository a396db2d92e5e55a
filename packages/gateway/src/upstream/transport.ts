import type { RpcError } from '@mcp-exposure/adapter/filter';

export type Json = Record<string, unknown>;
export type Params = Json & { _meta?: Json };

/** Any JSON-RPC message, without its `jsonrpc`. */
export interface Message {
  id?: string | number;
  method?: string;
  params?: Params;
  result?: Json;
  error?: Pick<RpcError, 'code' | 'message'> & { data?: unknown };
}

/** Takes what the upstream says besides an answer. The next message waits for the promise. */
export type Hear = (message: Message) => Promise<unknown> | undefined;

/** One request on its way. */
export interface Sending {
  hear: Hear;
  signal: AbortSignal;
  /** The gateway's own listening, which keeps no child alive. */
  background?: boolean;
  /** A client reads this stream, so it can take a log line or a question that names no request. */
  takesUnnamed?: boolean;
  /** The `Mcp-Param` headers. */
  mirrored?: Record<string, string>;
}

/** One session with an HTTP upstream, or one child. */
export interface Transport {
  /** Resolves to the answer. It sends the request once, whatever happens. */
  request(request: Message & { id: string }, sending: Sending): Promise<Message>;
  /** A notification, or an answer to the upstream's own request. */
  send(message: Message, signal: AbortSignal): Promise<void>;
  /** What belongs to no request. Resolves once the stream has ended: to `false` if the upstream offers none. */
  stream(sending: Sending, onOpen: () => void): Promise<boolean>;
  /** Ends the upstream's session, or the child. */
  end(): Promise<void>;
  /** A request has no stream of its own to close. */
  sharesPipe?: true;
  /** The upstream has forgotten the handshake. */
  gone: boolean;
  /** What the handshake agreed. */
  version?: string;
  session?: string;
}

export const META = 'io.modelcontextprotocol/';

/** A request of protocol 2026-07-28 or later names its own version. */
export const versionOf = ({ params }: Message): unknown => params?._meta?.[`${META}protocolVersion`];

/** A progress token goes upstream behind its request's id, so that no two callers ever use the same. */
export const tokenFor = (id: string, token: unknown): string => `${id}:${JSON.stringify(token)}`;

export const requestOf = (token: unknown): string | undefined =>
  typeof token === 'string' ? token.split(':', 1)[0] : undefined;
