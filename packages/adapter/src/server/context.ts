import type { Awaitable } from '../deadline.js';
import type { ClientHint, Principal } from '../policy/principal.js';
import type { LogLevel } from '../protocol/peer.js';
import type { Server } from './server.js';

/** Who is calling, and where. */
export interface CallContext {
  readonly server: Server;
  readonly principal: Principal;
  /** A hint only: it protects nothing. */
  readonly client?: ClientHint;
  /** Aborts when the caller cancels or disconnects. */
  readonly signal: AbortSignal;
}

/** A request from a handler to the client, with the parameters that MCP defines for it. */
export interface Question {
  method: 'sampling/createMessage' | 'elicitation/create' | 'roots/list';
  params?: Record<string, unknown>;
}

/** What a handler can do while it runs. */
export interface HandlerContext extends CallContext {
  /** Reports progress, if the caller asked for it. */
  progress(progress: number, total?: number, message?: string): void;
  /** Sends a log message to the caller, if it wants that level. */
  log(level: LogLevel, data: unknown): void;
  /** Whether the client said that it can answer such a question. `params` tell a URL from a form, and tool use. */
  canAsk(method: Question['method'], params?: Question['params']): boolean;
  /**
   * Asks the client for sampling, elicitation or its roots, and resolves to its answer, which is untrusted input.
   * `key` names the question within the call. Under protocol 2026-07-28 the call ends here, and the handler runs again
   * from the top with the answer: ask before you change anything.
   */
  ask(key: string, question: Question): Promise<Record<string, unknown>>;
}

/** A call that has passed every gate, validation, permission and confirmation. */
export interface Call extends CallContext {
  /** `ability` is a call through the execute tool. */
  readonly kind: 'tool' | 'ability' | 'prompt' | 'resource' | 'completion';
  /** The name or URI that the caller used. */
  readonly name: string;
  readonly input: Readonly<Record<string, unknown>>;
  /** The value of the first of the server's `targetKeys` that the input has. */
  readonly target?: string;
  /** Set if this call began on another replica, whose interceptors saw it up to its question to the client. */
  readonly resumed?: true;
}

/** Wraps calls. It returns what `next` resolves to, or something in its place, or throws a `Refusal`. */
export type Interceptor = (call: Call, next: () => Promise<unknown>) => Awaitable<unknown>;
