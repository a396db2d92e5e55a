import type { RpcRequest, RpcResponse } from '../protocol/message.js';
import type { CAPABILITIES } from './dispatch.js';

/** One request for an SDK server to answer. */
export interface Job {
  request: RpcRequest;
  modern: boolean;
  info: { name: string; version: string; description?: string };
  capabilities: typeof CAPABILITIES;
  instructions?: string;
  /** Gives the result, once the SDK has accepted the request. Absent for methods that the SDK answers itself. */
  handle?(): Promise<object>;
}

/**
 * An official SDK: it validates messages, negotiates the version and encodes results for the era. Sessions and streams
 * are not left to its transports, which keep them in one process.
 */
export interface Binding {
  /** Throws an `RpcError` unless this is a message of a version that the SDK speaks. */
  classify(message: unknown, headers?: Headers): 'legacy' | 'modern';
  /** Answers on an SDK server made for this request, so that no two callers ever share one. */
  answer(job: Job): Promise<RpcResponse>;
}

/** The SDK servers would each build a validator for elicitation, which the adapter does not route through them. */
export const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error('The adapter validates with its own schemas.');
  },
};
