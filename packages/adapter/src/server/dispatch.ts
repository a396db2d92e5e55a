import { countTools, instructionsFor } from '../filter/counts.js';
import { RpcError, toRpcError, toToolError } from '../protocol/errors.js';
import type { LogLevel } from '../protocol/peer.js';
import { InputRequired } from './asking.js';
import { complete } from './completions.js';
import { holding } from './holder.js';
import { listPage } from './lists.js';
import { getPrompt } from './prompts.js';
import { readResource } from './resources.js';
import type { Runtime } from './runtime.js';
import { listen, sessionOf, subscribe, unsubscribe } from './subscriptions.js';
import { callTool } from './tools.js';
import { beginTurn, type Exchange, type Turn, toRefusal } from './turn.js';

/** The methods that the adapter answers. The SDK answers the handshake and `ping`. */
export const METHODS = new Map<string, (turn: Turn) => Promise<object>>([
  ['tools/list', (turn) => listPage(turn, 'tools')],
  ['tools/call', callTool],
  ['prompts/list', (turn) => listPage(turn, 'prompts')],
  ['prompts/get', getPrompt],
  ['resources/list', (turn) => listPage(turn, 'resources')],
  ['resources/templates/list', (turn) => listPage(turn, 'resourceTemplates')],
  ['resources/read', readResource],
  ['resources/subscribe', subscribe],
  ['resources/unsubscribe', unsubscribe],
  ['subscriptions/listen', listen],
  ['completion/complete', complete],
  ['logging/setLevel', setLevel],
]);

/** The same for every registry, since declaring only what exists would tell a caller that hidden prompts do. */
export const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** Does one request's work inside the holder. It rejects only with an `RpcError` that the caller may see. */
export async function dispatch(
  runtime: Runtime,
  exchange: Exchange,
  method: string,
  work: (turn: Turn) => Promise<object>,
): Promise<object> {
  try {
    return await holding(runtime.server, exchange.signal, async () => {
      try {
        return await work(await beginTurn(runtime, exchange));
      } catch (error) {
        if (error instanceof InputRequired) return error.result();
        throw error;
      }
    });
  } catch (error) {
    // Nobody is left to read the answer to an aborted request, and its error is no fault worth logging.
    if (exchange.signal.aborted) return {};
    if (error instanceof RpcError) throw error;
    const refusal = toRefusal(error, runtime, method);
    if (method === 'tools/call') return toToolError(refusal);
    throw toRpcError(refusal);
  }
}

/** What the handshake tells this caller. */
export async function greet({ runtime, offer, caller }: Turn): Promise<{ instructions?: string }> {
  const { description, instructions = description } = runtime.options;
  const counts = await countTools([...offer.direct.values()], caller);
  return { instructions: instructionsFor(instructions, counts, caller.settings.paused) };
}

async function setLevel(turn: Turn): Promise<object> {
  const session = sessionOf(turn);
  await session.setPeer({ ...session.peer, logLevel: turn.exchange.params.level as LogLevel });
  return {};
}
