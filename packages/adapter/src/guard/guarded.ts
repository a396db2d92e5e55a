import { entryOf } from '../filter/catalog.js';
import type { Visit } from '../filter/visit.js';
import type { Principal } from '../policy/principal.js';
import { METHOD_NOT_FOUND, RpcError } from '../protocol/errors.js';
import { type Json, type Message, VERSION_KEY } from '../protocol/methods.js';
import { catalogOfMcpServer, catalogOfServer } from './catalog.js';
import type { EarlyChecks, Registries } from './internals.js';
import { answerAsMissing, declares } from './missing.js';
import type { Rules } from './rules.js';
import { modernVersionOf, type Server } from './sdk.js';

/** One guarded server. */
export interface Guarded {
  server: Server;
  rules: Rules;
  /** Of an `McpServer`. */
  registries?: Registries;
  /** Of SDK 2's `McpServer`: its own, which the guard puts off until the caller is known to see the item. */
  checks?: EarlyChecks;
}

const CAPABILITIES_KEY = 'io.modelcontextprotocol/clientCapabilities';

/**
 * Puts the filter in front of the server for one request.
 *
 * @param ask - Hands a request to the server, as from this caller.
 * @param meta - The `_meta` of the request, if it is known.
 */
export function visitOf(
  { server, rules, registries }: Guarded,
  principal: Principal,
  ask: (request: Message) => Promise<Json>,
  meta?: unknown,
): Visit {
  const { filter, traits } = rules;

  /** Under protocol 2026-07-28, the guard's own requests need the envelope too. */
  function next(request: Message): Promise<Json> {
    const version = request.id === undefined && modernVersionOf(server);
    if (!version) return ask(request);
    const _meta = { [VERSION_KEY]: version, [CAPABILITIES_KEY]: Object(meta)[CAPABILITIES_KEY] ?? {} };
    return ask({ ...request, params: { ...request.params, _meta } });
  }

  async function load(method: string, cursor?: string): Promise<Json> {
    if (!declares(server, method)) throw new RpcError(METHOD_NOT_FOUND, 'Method not found');
    const page = await next({ method, params: cursor === undefined ? {} : { cursor } });
    if (!registries && method === 'tools/list' && !cursor && !page.nextCursor) rules.known = knownFrom(page);
    return page;
  }

  const catalog = registries ? catalogOfMcpServer(registries, load, traits, filter.log) : catalogOfServer(load, traits);
  return filter.visit({
    principal,
    client: server.getClientVersion(),
    catalog,
    next,
    missing: (request, target) => answerAsMissing(server, request, target),
  });
}

function knownFrom({ tools }: Json): Rules['known'] {
  return (kind, { describe }) =>
    kind === 'tool' ? (tools as Json[]).map((tool) => entryOf(kind, String(tool.name), tool, describe)) : [];
}
