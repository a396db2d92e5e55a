import { ownerKey } from '../policy/principal.js';
import { INVALID_PARAMS, RpcError } from '../protocol/errors.js';
import { type Json, type Kind, LISTS } from '../protocol/methods.js';
import { fingerprint } from '../state/fingerprint.js';
import type { Caller } from './caller.js';
import type { Entry } from './catalog.js';
import { visibleAmong } from './gates.js';
import { lookUpUris } from './uris.js';

/** How a mount shapes its lists. */
export interface ListOptions {
  /** Items for each page. Default: one page. */
  pageSize?: number;
  /** What this caller is shown of an entry. Default: its `listed`. */
  present?(entry: Entry, caller: Caller): object;
}

/** The entries that a list shows this caller. A resource is listed exactly when its URI could be read. */
export async function shownAmong(caller: Caller, kind: Kind, entries: readonly Entry[]): Promise<Entry[]> {
  if (kind !== 'resource') return visibleAmong(entries, caller);
  const lookups = await lookUpUris(
    caller,
    entries.map(({ item }) => item.name),
  );
  return entries.filter((_, index) => lookups[index]?.entry);
}

/** Filters first and pages afterwards, so that neither a page nor a cursor shows where a hidden item sits. */
export async function listPage(caller: Caller, kind: Kind, cursor: unknown, options: ListOptions): Promise<Json> {
  const { catalog, context } = caller;
  const { entries, rest } = (await catalog.list?.(kind)) ?? { entries: await catalog.entries(kind) };
  const visible = await shownAmong(caller, kind, entries);
  // Tied to the item before it: a list that has since shifted gives an error, not a gap or a repeat.
  const cursorAt = (offset: number): string =>
    `${offset}.${fingerprint([ownerKey(context.principal), kind, visible[offset - 1]?.item.name]).slice(0, 16)}`;

  const start = cursor === undefined ? 0 : Number.parseInt(String(cursor), 10);
  if (cursor !== undefined && !(visible[start - 1] && cursor === cursorAt(start))) throw invalidCursor();
  const { pageSize = visible.length, present } = options;
  const end = start + pageSize;
  return {
    ...rest,
    [LISTS[kind].member]: visible.slice(start, end).map((entry) => present?.(entry, caller) ?? entry.listed),
    ...(end < visible.length && { nextCursor: cursorAt(end) }),
  };
}

export function invalidCursor(): RpcError {
  return new RpcError(INVALID_PARAMS, 'Invalid cursor. List again from the start.');
}
