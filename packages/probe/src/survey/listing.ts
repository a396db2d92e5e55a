import { isDeepStrictEqual } from 'node:util';
import { complaint, isGated, payloadsOf, succeeded, textOf, unimplemented } from '../judge/answer.js';
import { alike } from '../judge/compare.js';
import { dig, isObject, type JsonObject } from '../model/json.js';
import type { AbilityTools } from '../model/plan.js';
import type { Connection, Reply } from '../wire/connection.js';
import type { Login } from '../wire/login.js';
import type { McpRequest } from '../wire/message.js';
import { type Kind, type Listing, SURFACE_OF } from './model.js';

const MAX_PAGES = 5000;
const MAX_ITEMS = 200_000;
const MAX_IDLE_PAGES = 2000;
const ENTRIES_KEPT = 10;
const UNDECLARED_PATIENCE_MS = 3000;

/** The ways in which servers ignore a method that they do not have. */
const SILENCES: readonly unknown[] = ['timeout', 'dropped', 'unreachable', 'unreadable', 'crossed'];

const LISTS: Record<Kind, { method: string; member: string; key: string }> = {
  tool: { method: 'tools/list', member: 'tools', key: 'name' },
  prompt: { method: 'prompts/list', member: 'prompts', key: 'name' },
  resource: { method: 'resources/list', member: 'resources', key: 'uri' },
  template: { method: 'resources/templates/list', member: 'resourceTemplates', key: 'uriTemplate' },
  ability: { method: 'tools/call', member: 'abilities', key: 'name' },
};

/** The request for one page of a list. */
export function listRequest(kind: Kind, abilities: AbilityTools, cursor?: string): McpRequest {
  const { method } = LISTS[kind];
  if (kind === 'ability') return { method, params: { name: abilities.discover, arguments: {} } };
  return cursor === undefined ? { method } : { method, params: { cursor } };
}

/** The names and definitions on a page, or undefined if the answer is not a list. */
export function entriesOf(kind: Kind, reply: Reply): [name: string, definition: JsonObject][] | undefined {
  if (!succeeded(reply)) return undefined;
  const { member, key } = LISTS[kind];
  const holders = kind === 'ability' ? payloadsOf(reply) : [dig(reply.response, 'result')];
  const list = holders.map((holder) => (Array.isArray(holder) ? holder : dig(holder, member))).find(Array.isArray);
  // Go writes an empty list as null.
  if (!list) return holders.some((holder) => dig(holder, member) === null) ? [] : undefined;
  return list.flatMap((entry: unknown): [string, JsonObject][] => {
    if (typeof entry === 'string') return [[entry, { [key]: entry }]];
    return isObject(entry) && typeof entry[key] === 'string' ? [[entry[key], entry]] : [];
  });
}

function abridged(kind: Kind, reply: Reply): Reply {
  const { member } = LISTS[kind];
  const result = dig(reply.response, 'result');
  const list = dig(result, member);
  if (!isObject(reply.response) || !isObject(result) || !Array.isArray(list) || list.length <= ENTRIES_KEPT)
    return reply;
  const kept = [...list.slice(0, ENTRIES_KEPT), `… and ${list.length - ENTRIES_KEPT} more`];
  return { ...reply, response: { ...reply.response, result: { ...result, [member]: kept } } };
}

/** A tool that does not exist. */
export const NO_TOOL = 'qzx_wkjv';

/** Whether the discover tool's own permission check has answered. A notice of trouble would come for any name, or pass. */
async function turnedDown({ send }: Connection, request: McpRequest, reply: Reply): Promise<boolean> {
  if (reply.failure || isGated(reply)) return !reply.failure;
  if (dig(reply.response, 'result', 'isError') !== true) return false;
  const missing = await send({ ...request, params: { name: NO_TOOL, arguments: {} } });
  return (
    !missing.failure &&
    !alike(reply, missing, [String(request.params?.name), NO_TOOL]) &&
    alike(reply, await send(request))
  );
}

/** Whether a list answers as a method that does not exist. A crash that names no method may be the same for both. */
async function lacksMethod({ send }: Connection, method: string, reply: Reply): Promise<boolean> {
  const crashed = reply.status === 500 || dig(reply.response, 'error', 'code') === -32603;
  const garbled = succeeded(reply) && !isDeepStrictEqual(dig(reply.response, 'result'), {});
  if (reply.failure || garbled || reply.status === 401 || (crashed && !textOf(reply).includes(method))) return false;
  const decoy = method.replace(/[^/]+(?=\/list$)/, 'qzxwkjv');
  return alike(reply, await send({ method: decoy }, { patienceMs: UNDECLARED_PATIENCE_MS }), [method, decoy]);
}

/** A list that holds nothing. */
export const emptyListing = (): Listing => ({ items: new Map(), pages: [] });

/** Reads a list to its end. `intern` may swap a definition for an equal one already in memory. */
export async function walk(
  { connection, capabilities, admitted }: Login,
  kind: Kind,
  abilities: AbilityTools,
  intern = (_name: string, definition: JsonObject): JsonObject => definition,
): Promise<Listing> {
  const listing = emptyListing();
  const { items, pages } = listing;
  const what = kind === 'ability' ? abilities.discover : LISTS[kind].method;
  const stop = (problem: string): Listing => ({ ...listing, problem: `${what} ${problem}` });
  // Servers serve lists that they do not declare, so ask anyway, but do not hold a refusal or silence against them.
  const declared = admitted && (kind === 'ability' || capabilities[SURFACE_OF[kind]] !== undefined);
  const cursors = new Set<string>();
  let cursor: string | undefined;

  for (let idle = 0; pages.length < MAX_PAGES && items.size < MAX_ITEMS && idle < MAX_IDLE_PAGES; idle++) {
    const first = pages.length === 0;
    const patienceMs = first && !declared && (kind !== 'tool' || !admitted) ? UNDECLARED_PATIENCE_MS : undefined;
    const reply = await connection.send(listRequest(kind, abilities, cursor), { patienceMs });
    const entries = entriesOf(kind, reply);
    if (!entries) {
      const shut = !reply.failure && (reply.status === 403 || connection.principal.anonymous);
      const absent =
        kind === 'ability' ? await turnedDown(connection, listRequest(kind, abilities), reply) : unimplemented(reply);
      const unasked = !declared && (!reply.failure || (patienceMs !== undefined && SILENCES.includes(reply.fault)));
      // Until the tools are listed there is no sentinel, and every method might be answered alike.
      const comparable = kind !== 'tool' && kind !== 'ability';
      if (first && (shut || absent || unasked || (comparable && (await lacksMethod(connection, what, reply))))) {
        return { items, pages: [{ names: [], reply }] };
      }
      pages.push({ names: [], reply });
      return stop(`failed: ${succeeded(reply) ? 'the answer holds no list' : complaint(reply)}`);
    }
    const names = entries.map(([name]) => name);
    const next = dig(reply.response, 'result', 'nextCursor');
    // "" is a valid cursor, but a server that answers it with the first page again meant it as the end.
    if (cursor === '' && names.length > 0 && names.join() === pages[0]?.names.join()) return listing;
    for (const [name, definition] of entries) {
      if (!items.has(name)) idle = 0;
      items.set(name, intern(name, definition));
    }
    cursor = typeof next === 'string' || typeof next === 'number' ? String(next) : undefined;
    pages.push({ names, cursor, reply: abridged(kind, reply) });
    if (cursor === undefined) return listing;
    if (cursors.has(cursor)) return stop('never ends: its cursors loop');
    cursors.add(cursor);
  }
  return stop(`never ends: the kit stopped after ${pages.length} pages and ${items.size} items`);
}
