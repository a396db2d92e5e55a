import { type Catalog, type Entry, entryOf, type Listing, listedCatalog } from '../filter/catalog.js';
import type { Log } from '../log.js';
import type { Item } from '../policy/item.js';
import { normalUri } from '../policy/uri.js';
import type { Json, Kind } from '../protocol/methods.js';
import type { Registration, Registries } from './internals.js';
import type { CompiledTraits } from './traits.js';

type Load = Parameters<typeof listedCatalog>[0];

/** What a low-level server's own handlers list to this request. */
export function catalogOfServer(load: Load, { describe }: CompiledTraits): Catalog & Required<Pick<Catalog, 'list'>> {
  const itemAt = (name: string, template?: Item): Item =>
    describe({
      kind: 'resource',
      name,
      alias: template?.name,
      description: template?.description,
      tags: [],
      tier: 'read',
    });
  return { ...listedCatalog(load, describe), itemAt };
}

/** An `McpServer`'s registrations of one kind, at this moment. */
export function registered(registries: Registries, kind: Kind, { describe }: CompiledTraits): Entry[] {
  if (kind === 'prompt' || kind === 'event') return [];
  return Object.entries(registries[kind]).map(([key, registration]) => entryFor(kind, key, registration, describe));
}

function entryFor(kind: Kind, key: string, registration: Registration, describe: CompiledTraits['describe']): Entry {
  const uriTemplate = registration.resourceTemplate?.uriTemplate;
  // A copy, since the SDKs update a registration in place and a change is to be announced.
  const listed: Json = { name: key, ...registration.metadata };
  for (const member of MEMBERS) if (registration[member] !== undefined) listed[member] = registration[member];
  const entry = entryOf(kind, uriTemplate?.toString() ?? key, listed, describe);
  const { template } = entry;
  // The SDK's own way of matching says which template it will give a URI to.
  if (template && uriTemplate)
    entry.template = { ...template, match: (uri) => (uriTemplate.match(uri) ? {} : undefined) };
  entry.shut = !registration.enabled;
  return entry;
}

const MEMBERS = ['name', 'title', 'description', 'annotations', 'icons', '_meta', 'inputSchema', 'outputSchema'];

/** The SDKs' templates throw on a URI of a million characters, and are slow long before. */
const MAX_URI_LENGTH = 16 * 1024;

/** What an `McpServer` has registered. Its lists are still its handlers', less what is not registered. */
export function catalogOfMcpServer(registries: Registries, load: Load, traits: CompiledTraits, log: Log): Catalog {
  const listed = catalogOfServer(load, traits);
  const read = new Map<Kind, Entry[]>();
  let resources: Map<string, Entry> | undefined;

  /** Some servers use only `mcp.server` for a kind, and then are as a low-level one. */
  function isRegistered(kind: Kind): kind is keyof Registries {
    const kinds =
      kind === 'tool' ? [kind] : kind === 'resource' || kind === 'template' ? (['resource', 'template'] as const) : [];
    return kinds.some((one) => !isEmpty(registries[one]));
  }

  function entries(kind: Kind): Entry[] {
    const known = read.get(kind) ?? registered(registries, kind, traits);
    read.set(kind, known);
    return known;
  }

  function find(kind: keyof Registries, name: string): Entry | undefined {
    if (kind === 'template') return entries(kind).find(({ item }) => item.name === name);
    const exact = Object.hasOwn(registries[kind], name) ? registries[kind][name] : undefined;
    if (exact || kind === 'tool') return exact && entryFor(kind, name, exact, traits.describe);
    // Of two that are one URI, the SDKs serve the first.
    resources ??= new Map(
      entries(kind)
        .map((entry): [string, Entry] => [normalUri(entry.item.name), entry])
        .reverse(),
    );
    return resources.get(name);
  }

  async function list(kind: Kind): Promise<Listing> {
    const listing = await listed.list(kind);
    if (!isRegistered(kind) || kind === 'resource') return listing;
    const known = listing.entries.flatMap(({ item, listed: shown }) => {
      const entry = find(kind, item.name);
      if (entry) return [{ ...entry, listed: shown }];
      const message = `The ${kind} "${item.name}" is not registered with the McpServer, so guard() does not serve it.`;
      log({ level: 'error', event: 'unregistered_item', message });
      return [];
    });
    return { entries: known, rest: listing.rest };
  }

  return {
    ...listed,
    registered: isRegistered('resource'),
    maxUriLength: MAX_URI_LENGTH,
    entries: (kind) => (isRegistered(kind) ? entries(kind) : listed.entries(kind)),
    find: (kind, name) => (isRegistered(kind) ? find(kind, name) : listed.find(kind, name)),
    list,
  };
}

function isEmpty(registry: object): boolean {
  for (const _ in registry) return false;
  return true;
}
