/**
 * The code of an ability that is not exposed to the caller.
 *
 * The name is frozen because clients match on it. It once meant that the `public` flag was off; it now covers every
 * reason to withhold an ability, and deliberately does not say which.
 */
export const ABILITY_NOT_PUBLIC_MCP = 'ability_not_public_mcp';

/**
 * An error meant for the caller, who gets its code and message. Throw it from a handler, permission check or
 * interceptor. Any other error reaches only the operator's log.
 */
export class Refusal extends Error {
  override name = 'Refusal';
  /** A stable word that clients can match on. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/**
 * Says that nothing could be decided, because something is down. Throw it from `authenticate`: the caller gets a 503
 * and keeps its credential and its streams. Only the log gets the `cause`.
 */
export class Unavailable extends Refusal {
  override name = 'Unavailable';

  constructor(options?: ErrorOptions) {
    super('unavailable', 'The server cannot answer at the moment. Try again shortly.', options);
  }
}

/** Whether a refusal's code stands for an outage, and not for a decision. */
export function isOutage(code: unknown): boolean {
  return code === 'unavailable' || code === 'store_unavailable' || code === 'policy_unavailable';
}

/** A JSON-RPC error. Both SDKs read `code`, `message` and `data` from what a handler throws. */
export class RpcError extends Error {
  override name = 'RpcError';
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const HEADER_MISMATCH = -32020;
export const MISSING_CLIENT_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;
/** Outside the range that JSON-RPC reserves, as MCP asks of an application's own codes. */
const REFUSED = -31000;

export function methodNotFound(): RpcError {
  return new RpcError(METHOD_NOT_FOUND, 'Method not found');
}

export function notExposed(name: string): Refusal {
  return new Refusal(ABILITY_NOT_PUBLIC_MCP, `Ability "${name}" is not exposed via MCP`);
}

export function paused(): Refusal {
  return new Refusal('paused', 'This server is paused. Ask its owner to resume it.');
}

export function internalError(): Refusal {
  return new Refusal('internal_error', "The request failed. The server's log says why.");
}

/** A refusal as the result of a tool call. */
export function toToolError({ code, message }: Refusal): {
  content: [{ type: 'text'; text: string }];
  isError: true;
  _meta: { 'mcp-exposure/error': { code: string } };
} {
  return { content: [{ type: 'text', text: message }], isError: true, _meta: { 'mcp-exposure/error': { code } } };
}

const RPC_CODES = new Map([
  ['invalid_input', INVALID_PARAMS],
  ['internal_error', INTERNAL_ERROR],
]);

/** A refusal as the answer to any other request. */
export function toRpcError({ code, message }: Refusal): RpcError {
  return new RpcError(isOutage(code) ? INTERNAL_ERROR : (RPC_CODES.get(code) ?? REFUSED), message, { code });
}
