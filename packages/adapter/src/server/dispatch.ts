import { RpcError, toRpcError, toToolError } from '../protocol/errors.js';
import { METHODS } from '../protocol/methods.js';
import type { LogLevel } from '../protocol/peer.js';
import { complete } from './completions.js';
import { holding } from './holder.js';
import { getPrompt } from './prompts.js';
import { readResource } from './resources.js';
import type { Runtime } from './runtime.js';
import { listen, sessionOf, subscribe, unsubscribe } from './subscriptions.js';
import { callTool } from './tools.js';
import { type Incoming, type Turn, toRefusal } from './turn.js';
import { openVisit, type Work } from './visit.js';

/** What the adapter does with a request that the filter lets through. */
const WORK = new Map<string, Work>([
  ['initialize', greet],
  ['server/discover', greet],
  ['tools/call', callTool],
  ['prompts/get', getPrompt],
  ['resources/read', readResource],
  ['resources/subscribe', subscribe],
  ['resources/unsubscribe', unsubscribe],
  ['subscriptions/listen', listen],
  ['completion/complete', complete],
  ['logging/setLevel', setLevel],
]);

/** Whether the adapter answers a method after the handshake. The SDK answers `ping`, and refuses the rest. */
export function serves(method: string): boolean {
  const { lists, reveals } = METHODS.get(method) ?? {};
  return lists ? lists !== 'event' : WORK.has(method) && reveals !== 'instructions';
}

/** The same for every registry, since declaring only what exists would tell a caller that hidden prompts do. */
export const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** Takes one request through the filter, inside the holder. It rejects only with an `RpcError` that the caller may see. */
export async function dispatch(runtime: Runtime, incoming: Incoming, method: string): Promise<object> {
  const { id, params, signal } = incoming;
  try {
    return await holding(runtime.server, signal, async () => {
      const visit = await openVisit(runtime, incoming, WORK.get(method) as Work);
      return visit.handle({ id, method, params });
    });
  } catch (error) {
    // Nobody is left to read the answer to an aborted request, and its error is no fault worth logging.
    if (signal.aborted) return {};
    if (error instanceof RpcError) throw error;
    const refusal = toRefusal(error, runtime, method);
    if (method === 'tools/call') return toToolError(refusal);
    throw toRpcError(refusal);
  }
}

async function greet({ runtime }: Turn): Promise<object> {
  const { description, instructions = description } = runtime.options;
  return { instructions };
}

async function setLevel(turn: Turn): Promise<object> {
  const session = sessionOf(turn);
  await session.setPeer({ ...session.peer, logLevel: turn.incoming.params.level as LogLevel });
  return {};
}
