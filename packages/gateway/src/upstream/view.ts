import { isDeepStrictEqual } from 'node:util';
import type { Catalog, Kind } from '@mcp-exposure/adapter/filter';
import type { Listed, Lists } from './lists.js';
import type { Json } from './transport.js';

/** One request's view: each kind is fetched once, from memory if it can be. */
export interface View {
  catalog: Catalog;
  load(kind: Kind, afresh?: boolean): Promise<Listed>;
  /** Asks the upstream for all that came from memory, and says whether any of it has changed. */
  verify(): Promise<boolean>;
}

export function viewOf(lists: Lists, meta?: Json): View {
  const loaded = new Map<Kind, Promise<Listed>>();
  const recalled = new Set<Kind>();

  function load(kind: Kind, afresh = false): Promise<Listed> {
    let listed = afresh ? undefined : loaded.get(kind);
    if (listed) return listed;
    listed = afresh ? undefined : lists.recall(kind, meta);
    if (listed) recalled.add(kind);
    else recalled.delete(kind);
    listed ??= lists.learn(kind, meta);
    loaded.set(kind, listed);
    return listed;
  }

  return {
    load,
    catalog: {
      entries: async (kind) => (await load(kind)).entries(kind),
      find: async (kind, name) => (await load(kind)).find(kind, name),
      list: async (kind) => (await load(kind)).list(kind),
    },
    async verify() {
      const pairs = [...recalled].map(async (kind) => {
        const versions = await Promise.all([load(kind), load(kind, true)]);
        const [before, now] = await Promise.all(versions.map((listed) => listed.entries(kind)));
        return (
          before !== now &&
          !isDeepStrictEqual(
            before?.map(({ listed }) => listed),
            now?.map(({ listed }) => listed),
          )
        );
      });
      return (await Promise.all(pairs)).includes(true);
    },
  };
}
