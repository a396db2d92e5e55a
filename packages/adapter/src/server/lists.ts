import { visibleTo } from '../filter/gates.js';
import { INVALID_PARAMS, RpcError } from '../protocol/errors.js';
import { fingerprint } from '../state/fingerprint.js';
import type { Entry } from './registry/entries.js';
import type { Turn } from './turn.js';

/** By the key of the list in its result. */
const LISTS = { tools: 'direct', prompts: 'prompts', resources: 'resources', resourceTemplates: 'templates' } as const;

export type ListName = keyof typeof LISTS;

export function visibleList({ offer, caller }: Turn, list: ListName): Promise<Entry[]> {
  return visibleTo<Entry>([...offer[LISTS[list]].values()], caller);
}

/** Filters first and pages afterwards, so that neither a page nor a cursor shows where a hidden item sits. */
export async function listPage(turn: Turn, list: ListName): Promise<object> {
  const { cursor } = turn.exchange.params;
  const visible = await visibleList(turn, list);
  // Tied to the item before it: a list that has since shifted gives an error, not a gap or a repeat.
  const cursorAt = (offset: number): string =>
    `${offset}.${fingerprint([list, visible[offset - 1]?.item.name]).slice(0, 16)}`;

  const start = cursor === undefined ? 0 : Number.parseInt(cursor, 10);
  if (cursor !== undefined && !(visible[start - 1] && cursor === cursorAt(start))) {
    throw new RpcError(INVALID_PARAMS, 'Invalid cursor. List again from the start.');
  }
  const end = start + (turn.runtime.options.pageSize ?? visible.length);
  return {
    [list]: visible.slice(start, end).map(({ listed }) => listed),
    ...(end < visible.length && { nextCursor: cursorAt(end) }),
  };
}
