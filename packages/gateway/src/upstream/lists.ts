import { isDeepStrictEqual } from 'node:util';
import {
  type Describe,
  INVALID_REQUEST,
  type Kind,
  LISTS,
  listedCatalog,
  METHOD_NOT_FOUND,
  prepared,
  RpcError,
  StatusError,
} from '@mcp-exposure/adapter/filter';
import { unreadable } from './failures.js';
import { type Json, META, type Params } from './transport.js';

export type Listed = ReturnType<typeof listedCatalog>;

/** What the upstream lists to one caller. */
export interface Lists {
  /** From memory, if it is young enough. `meta` is what a request of protocol 2026-07-28 carries. */
  recall(kind: Kind, meta?: Json): Promise<Listed> | undefined;
  learn(kind: Kind, meta?: Json): Promise<Listed>;
  forget(kinds?: readonly Kind[]): void;
  /** Frees what is too old. */
  prune(): void;
}

const MAX_ITEMS = 100_000;
const MAX_PAGES = 10_000;
/** A list may depend on what the client can do, which each request declares anew. */
const MAX_VARIANTS = 20;

/** Servers keep tags at `tags`, under a prefix (`com.example/tags`), or one level down (`fastmcp.tags`). */
const describe: Describe = (item, listed) => {
  if (item.kind === 'tool') prepared(listed);
  const members = Object.entries(Object(listed._meta));
  const tags = members.flatMap(([key, value]) => (/(^|\/)tags$/.test(key) ? value : Object(value).tags));
  return { ...item, tags: tags.filter((tag) => typeof tag === 'string') };
};

/** By first page. Pages that were read before give the same catalogue, and with it every verdict on its items. */
const built = new WeakMap<Json, { pages: Json[]; catalog: Listed }>();

type Ask = (method: string, params: Params) => Promise<Json>;

/** A list that is malformed or does not end is a failure of the upstream's, never a short list. */
async function pagesOf(kind: Kind, ask: Ask): Promise<Json[]> {
  const { method, member } = LISTS[kind];
  const pages: Json[] = [];
  const cursors = new Set<unknown>();
  let count = 0;
  for (let cursor: unknown; ; ) {
    cursors.add(cursor);
    // The empty cursor is a cursor, though some servers end a list with it and then refuse it or start again.
    const page = await ask(method, cursor === undefined ? {} : { cursor }).catch((error: unknown) => {
      if (cursor !== '' || error instanceof StatusError) throw error;
    });
    if (!page || (cursor === '' && isDeepStrictEqual(page[member], pages[0]?.[member]))) return pages;
    // Go writes an empty list as null, and a server that has never heard of templates may answer with nothing.
    const none = page[member] === null || (kind === 'template' && Object.keys(page).length === 0);
    const items = none ? [] : page[member];
    if (!Array.isArray(items)) throw unreadable(`it has no list of ${member}`);
    pages.push(page);
    count += items.length;
    cursor = page.nextCursor ?? undefined;
    if (cursor === undefined || (cursor === '' && cursors.has(''))) return pages;
    if (cursors.has(cursor) || count > MAX_ITEMS || pages.length >= MAX_PAGES)
      throw unreadable('its list does not end');
  }
}

/** Nobody knows which of two namesakes the server runs, so a name is read-only only if both are. */
function withoutRepeats(values: Json[], key: string): Json[] {
  const byName = new Map<unknown, Json>();
  for (const listed of values) {
    const earlier = byName.get(listed?.[key]);
    if (!earlier || Object(earlier.annotations).readOnlyHint === true) byName.set(listed?.[key], listed);
  }
  return [...byName.values()];
}

async function read(kind: Kind, ask: Ask): Promise<Listed> {
  const { member, key } = LISTS[kind];
  const pages = await pagesOf(kind, ask);
  const known = built.get(pages[0] as Json);
  if (known?.pages.length === pages.length && known.pages.every((page, at) => page === pages[at])) return known.catalog;

  // Whatever else the server says of its list, such as a total, is about the list before the filter.
  const { resultType, ttlMs, cacheScope, _meta } = pages[0] as Json;
  const values = pages.flatMap((page) => (page[member] ?? []) as Json[]);
  const serverInfo = Object(_meta)[`${META}serverInfo`];
  const whole = {
    [member]: withoutRepeats(values, key),
    ...{ resultType, ttlMs, cacheScope, _meta: serverInfo && { [`${META}serverInfo`]: serverInfo } },
  };
  const catalog = listedCatalog(async () => whole, describe);
  built.set(pages[0] as Json, { pages, catalog });
  return catalog;
}

const LACKING = listedCatalog(() => Promise.reject(new RpcError(METHOD_NOT_FOUND, 'Method not found')));

/** No capability declares templates, and some servers call a method that they lack an invalid request. */
const lacks = (kind: Kind, error: unknown): boolean =>
  error instanceof RpcError &&
  !(error instanceof StatusError) &&
  (error.code === METHOD_NOT_FOUND || (kind === 'template' && error.code === INVALID_REQUEST));

export function createLists(ask: Ask, maxAgeMs: number): Lists {
  const known = new Map<string, { kind: Kind; until: number; catalog: Promise<Listed> }>();
  const keyOf = (kind: Kind, meta?: Json): string => (meta ? kind + JSON.stringify(meta) : kind);

  return {
    recall(kind, meta) {
      const one = known.get(keyOf(kind, meta));
      return one && one.until > performance.now() ? one.catalog : undefined;
    },
    learn(kind, meta) {
      const key = keyOf(kind, meta);
      const catalog = read(kind, (method, params) => ask(method, meta ? { ...params, _meta: meta } : params)).catch(
        (error: unknown) => {
          if (lacks(kind, error)) return LACKING;
          if (known.get(key)?.catalog === catalog) known.delete(key);
          throw error;
        },
      );
      if (known.size >= MAX_VARIANTS) known.clear();
      known.set(key, { kind, until: performance.now() + maxAgeMs, catalog });
      return catalog;
    },
    forget(kinds) {
      for (const [key, { kind }] of known) if (kinds?.includes(kind) ?? true) known.delete(key);
    },
    prune() {
      for (const [key, { until }] of known) if (until <= performance.now()) known.delete(key);
    },
  };
}
