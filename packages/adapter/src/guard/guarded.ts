import { type Entry, entryOf } from '../filter/catalog.js';
import type { Visit } from '../filter/visit.js';
import type { Principal } from '../policy/principal.js';
import { methodNotFound } from '../protocol/errors.js';
import { type Json, type Kind, LISTS, type Message, VERSION_KEY } from '../protocol/methods.js';
import { catalogOfMcpServer, catalogOfServer, isRegistered, registered } from './catalog.js';
import type { EarlyChecks, Registries } from './internals.js';
import { answerAsMissing, declares } from './missing.js';
import type { Rules } from './rules.js';
import { modernVersionOf, type Server } from './sdk.js';
import { listOnly } from './template-lists.js';
import type { CompiledTraits } from './traits.js';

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
    const { progressToken: _, ...envelope } = Object(meta);
    const _meta = { [CAPABILITIES_KEY]: {}, ...envelope, ...Object(request.params?._meta), [VERSION_KEY]: version };
    return ask({ ...request, params: { ...request.params, _meta } });
  }

  let tools: Json[] = [];
  async function load(method: string, cursor?: string): Promise<Json> {
    if (!declares(server, method)) throw methodNotFound();
    const _meta =
      method === 'resources/list' &&
      registries &&
      isRegistered(registries, 'template') &&
      (await listOnly(registries, await visit.caller()));
    const page = await next({ method, params: { ...(cursor && { cursor }), ...(_meta && { _meta }) } });
    if (!registries && method === 'tools/list') {
      tools = tools.concat(page.tools as Json[]);
      if (!page.nextCursor) rules.known = knownFrom(tools);
    }
    return page;
  }

  const catalog = registries ? catalogOfMcpServer(registries, load, traits, filter.log) : catalogOfServer(load, traits);
  const visit = filter.visit({
    principal,
    client: server.getClientVersion(),
    catalog,
    next,
    missing: (request, target) => answerAsMissing(server, request, target),
  });
  return visit;
}

function knownFrom(tools: Json[]): Rules['known'] {
  return (kind, { describe }) =>
    kind === 'tool' ? tools.map((tool) => entryOf(kind, String(tool.name), tool, describe)) : undefined;
}

/** An `McpServer`'s entries of one kind, unless only its handlers can tell what they are. */
export function registeredIn({ server, registries }: Guarded, kind: Kind, traits: CompiledTraits): Entry[] | undefined {
  if (registries && isRegistered(registries, kind)) return registered(registries, kind, traits);
  return declares(server, LISTS[kind].method) ? undefined : [];
}
