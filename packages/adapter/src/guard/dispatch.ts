import { instructionsFor } from '../filter/counts.js';
import { Refusal, toRpcError, toToolError } from '../protocol/errors.js';
import type { Connection } from './connection.js';
import type { Exchange } from './exchange.js';
import { filterCompletion, listItems, listResources } from './lists.js';
import { type Guarded, interceptHandlers, type Json, type Message, type RequestContext } from './sdk.js';
import { countsFor, runTool } from './site-info.js';
import { showingOnly } from './view.js';

/** One request, as a route sees it. */
interface Call {
  guarded: Guarded;
  exchange: Exchange;
  request: Message;
  /** Hands the request to the server's own handler. */
  run(): Promise<Json>;
  /** Answers as a server does that has no such item. */
  notFound(): Promise<Json>;
}

type Route = (call: Call) => Promise<Json>;

const greet: Route = async ({ guarded, exchange, run }) => {
  const result = await run();
  const caller = await exchange.caller();
  const counts = await countsFor(guarded.catalog, caller);
  const instructions = instructionsFor(result.instructions as string | undefined, counts, caller.settings.paused);
  return instructions ? { ...result, instructions } : result;
};

const list =
  (...shape: Parameters<typeof listItems>[2]): Route =>
  async ({ guarded, exchange, run }) =>
    listItems(guarded, await exchange.caller(), shape, run);

// Hidden and missing are accepted alike, and the server never hears of either.
const subscribe: Route = async ({ exchange, request, run }) =>
  typeof request.params?.uri === 'string' && (await exchange.lookUp(request)).length === 0 ? {} : run();

const ROUTES = new Map<string, Route>(
  Object.entries({
    initialize: greet,
    'server/discover': greet,
    'tools/list': list('tool', 'tools', 'name'),
    'prompts/list': list('prompt', 'prompts', 'name'),
    'resources/templates/list': list('template', 'resourceTemplates', 'uriTemplate'),
    'resources/list': async ({ guarded, exchange, run }) => listResources(guarded, await exchange.caller(), run),
    async 'tools/call'({ exchange, request, run, notFound }) {
      const [tool] = await exchange.lookUp(request);
      return tool ? runTool(tool.item.name, await exchange.caller(), run) : notFound();
    },
    async 'prompts/get'({ exchange, request, run, notFound }) {
      return (await exchange.lookUp(request)).length > 0 ? run() : notFound();
    },
    async 'resources/read'({ guarded, exchange, request, run, notFound }) {
      const found = await exchange.lookUp(request);
      return found.length > 0 ? showingOnly(guarded.mcp, found, run) : notFound();
    },
    async 'completion/complete'({ guarded, exchange, request, run, notFound }) {
      const found = await exchange.lookUp(request);
      if (!found[0]) return notFound();
      const result = await showingOnly(guarded.mcp, found, run);
      return filterCompletion(guarded, await exchange.caller(), found[0], request.params ?? {}, result);
    },
    'resources/subscribe': subscribe,
    'resources/unsubscribe': subscribe,
  } satisfies Record<string, Route>),
);

const CACHEABLE = /\/list$|^resources\/read$|^server\/discover$/;

/** Sends every request through authentication, and those that list or name an item through the policy. */
export function guardDispatch(guarded: Guarded, currentConnection: () => Connection): void {
  const { server } = guarded.mcp;
  interceptHandlers(server, (method, handler) => {
    if (!handler) return undefined;
    const connection = currentConnection();
    const route = ROUTES.get(method);

    return async (request: Message, context: RequestContext) => {
      const exchange = await connection.admit(context);
      if (!route) return handler(request, context);
      try {
        const run = async (): Promise<Json> => handler(request, context);
        const notFound = async (): Promise<Json> => guarded.emptyTwin(method)(request, context);
        const result = await route({ guarded, exchange, request, run, notFound });
        // A member of the result outranks the server's cache hints, which were written for callers who all see the same.
        const cached = 'cacheScope' in result || (server._servedModernEra?.() && CACHEABLE.test(method));
        return cached && result.resultType !== 'input_required' ? { ...result, cacheScope: 'private' } : result;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (method === 'tools/call') return toToolError(error);
        throw toRpcError(error);
      }
    };
  });
}
