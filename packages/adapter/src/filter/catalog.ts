import type { Awaitable } from '../deadline.js';
import type { Item } from '../policy/item.js';
import { normalUri } from '../policy/uri.js';
import { METHOD_NOT_FOUND } from '../protocol/errors.js';
import { listedTemplate, type Template } from '../protocol/listed-template.js';
import { type Json, type Kind, LISTS } from '../protocol/methods.js';
import { readPages } from '../protocol/pages.js';

/** One thing that a server has: what the policy is told about it, and what its list shows. */
export interface Entry {
  item: Item;
  listed: object;
  /** Of a template. */
  template?: Template;
  /** The server has shut it for everyone. It is missing, and nothing else answers in its place. */
  shut?: boolean;
}

/** The answer to a list, before it is filtered. */
export interface Listing {
  entries: readonly Entry[];
  /** The other members of the result. */
  rest?: Json;
}

/** All that a server has, hidden or not. It may differ from caller to caller. */
export interface Catalog {
  /** The values whose URI the server itself lets this caller read, if it can tell without reading. */
  permitted?<T>(values: readonly T[], uriOf: (value: T) => string): Promise<T[]>;
  /** In the server's order. Work is saved while the same array comes back. */
  entries(kind: Kind): Awaitable<readonly Entry[]>;
  /** A resource goes by its normal URI. */
  find(kind: Kind, name: string): Awaitable<Entry | undefined>;
  /** Default: the entries. A list of resources may add URIs that templates serve. */
  list?(kind: Kind): Awaitable<Listing>;
  /** Applied to the tool that the filter adds, as it was to the entries. */
  describe?: Describe;
  /** What the policy is told about a URI that is no entry. Default: what it is told about the template. */
  itemAt?(uri: string, template?: Item): Item;
  /** Tools that are reached only through other tools. Rules may name them too. */
  indirect?: readonly Entry[];
  /** These are the server's own registrations: it is known to try the resource first, then each template in order. */
  registered?: boolean;
  /** No template serves a longer URI. */
  maxUriLength?: number;
}

/** Adds tags, a tier or a capability to what a server's own listing says of an item. */
export type Describe = (item: Item, listed: Json) => Item;

/** An entry for what a server lists. A tool that is not marked read-only needs the `write` tier. */
export function entryOf(kind: Kind, given: string, listed: Json, describe?: Describe): Entry {
  const { description, annotations } = listed as Pick<Item, 'description' | 'annotations'>;
  const tier = kind === 'tool' && annotations?.readOnlyHint !== true ? 'write' : 'read';
  const name = kind === 'resource' ? normalUri(given) : given;
  const alias = kind === 'resource' ? given : undefined;
  const item: Item = { kind, name, alias, description, annotations, tags: [], tier };
  const template = kind === 'template' ? listedTemplate(name) : undefined;
  return { item: describe?.(item, listed) ?? item, listed, template };
}

/**
 * The catalogue that a server's own lists give. Each kind is loaded when it is first needed, and kept. A failure is
 * not kept, and a kind whose list the server lacks is empty.
 */
export function listedCatalog(
  load: (method: string, cursor?: string) => Promise<object>,
  describe?: Describe,
): Catalog & Required<Pick<Catalog, 'list'>> {
  type Loaded = Listing & { byName?: Map<string, Entry>; lacking?: unknown };
  const loaded = new Map<Kind, Promise<Loaded>>();

  async function read(kind: Kind): Promise<Loaded> {
    const { method, member, key } = LISTS[kind];
    try {
      const { values, rest } = await readPages(member, (cursor) => load(method, cursor));
      const named = values.filter((listed) => typeof listed?.[key] === 'string');
      return { rest, entries: named.map((listed) => entryOf(kind, listed[key] as string, listed, describe)) };
    } catch (error) {
      if (Object(error).code === METHOD_NOT_FOUND) return { entries: [], lacking: error };
      loaded.delete(kind);
      throw error;
    }
  }

  function listing(kind: Kind): Promise<Loaded> {
    const known = loaded.get(kind) ?? read(kind);
    loaded.set(kind, known);
    return known;
  }

  return {
    describe,
    entries: async (kind) => (await listing(kind)).entries,
    async find(kind, name) {
      const known = await listing(kind);
      known.byName ??= new Map(known.entries.map((entry) => [entry.item.name, entry]));
      return known.byName.get(name);
    },
    async list(kind) {
      const known = await listing(kind);
      if (known.lacking) throw known.lacking;
      return known;
    },
  };
}
