import type { IncomingMessage } from 'node:http';
import type { Id } from '../protocol/message.js';
import type { Json } from '../protocol/methods.js';

// The public members that the two SDKs share, declared here so that the guard imports neither.

/** Any JSON-RPC message. */
export interface Envelope {
  jsonrpc?: string;
  id?: Id;
  method?: string;
  params?: Json;
  result?: Json;
  error?: { code: number; message: string; data?: unknown };
}

/** What the server's own bearer middleware verified. */
export interface AuthInfo {
  readonly token: string;
  readonly clientId: string;
  readonly scopes: string[];
  readonly resource?: URL;
  readonly resourceMetadataUrl?: string;
  readonly extra?: Record<string, unknown>;
}

/** What a transport says about a message: SDK 1's `requestInfo`, or SDK 2's `request`. */
export interface Extra {
  authInfo?: AuthInfo;
  requestInfo?: { headers: Record<string, string> };
  request?: Request;
}

export interface Transport {
  sessionId?: string;
  onmessage?(message: Envelope, extra?: Extra): void;
  onclose?(): void;
  start(): Promise<void>;
  close(): Promise<void>;
  send(message: Envelope, options?: { relatedRequestId?: Id }): Promise<void>;
  /** Streamable HTTP, on the web's `Request` or on Node's. */
  handleRequest?(request: Request | IncomingMessage, optionsOrResponse?: unknown, body?: unknown): Promise<unknown>;
  /** SDK 2's transport for one 2026-07-28 request. The one for HTTP+SSE has another method of this name. */
  handleMessage?(message: Envelope, extra: Extra & { request: Request }): Promise<Response>;
  handlePostMessage?: unknown;
}

export type Capabilities = Partial<Record<string, Json>>;

/** The low-level `Server`. */
export interface Server {
  transport?: Transport;
  onerror?(error: Error): void;
  connect(transport: Transport): Promise<void>;
  close(): Promise<void>;
  getCapabilities(): Capabilities;
  registerCapabilities(capabilities: Capabilities): void;
  getClientVersion(): { name: string; version: string } | undefined;
  /** SDK 2 only. */
  getNegotiatedProtocolVersion?(): string | undefined;
}

export function isSdk2(server: Server): boolean {
  return server.getNegotiatedProtocolVersion !== undefined;
}

/** The version that a server is bound to, if it is 2026-07-28 or later. */
export function modernVersionOf(server: Server): string | undefined {
  const version = server.getNegotiatedProtocolVersion?.();
  return version !== undefined && version >= '2026' ? version : undefined;
}
