import { INTERNAL_ERROR, RpcError } from './errors.js';
import type { Json } from './methods.js';

const MAX_PAGES = 10_000;

/** A whole list, and the other members of its first page. */
export interface Pages {
  values: Json[];
  rest: Json;
}

/** Follows a list to its end. A list that cannot be read is an error, never an empty one. */
export async function readPages(member: string, load: (cursor?: string) => Promise<object>): Promise<Pages> {
  const pages: Json[][] = [];
  const cursors = new Set<unknown>();
  let cursor: unknown;
  let first: Json | undefined;
  do {
    cursors.add(cursor);
    const { [member]: page, nextCursor, ...rest } = (await load(cursor as string | undefined)) as Json;
    if (!Array.isArray(page)) throw new RpcError(INTERNAL_ERROR, `The server's answer has no list of ${member}`);
    if (nextCursor && (cursors.has(nextCursor) || cursors.size >= MAX_PAGES)) {
      throw new RpcError(INTERNAL_ERROR, `The server's list of ${member} does not end`);
    }
    pages.push(page);
    first ??= rest;
    cursor = nextCursor;
  } while (cursor);
  return { values: ([] as Json[]).concat(...pages), rest: first };
}
