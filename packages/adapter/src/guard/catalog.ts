import { type Catalog, type Entry, entryOf, type Listing, listedCatalog } from '../filter/catalog.js';
import type { Log } from '../log.js';
import type { Item } from '../policy/item.js';
import { type Json, type Kind, LISTS } from '../protocol/methods.js';
import { readPages } from '../protocol/pages.js';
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
  return Object.assign(listedCatalog(load, describe), { itemAt });
}

/** An `McpServer`'s registrations of one kind, at this moment. */
export function registered(registries: Registries, kind: keyof Registries, { describe }: CompiledTraits): Entry[] {
  return Object.entries(registries[kind]).map(([key, registration]) => entryFor(kind, key, registration, describe));
}

/** What the policy is told comes from the registration, so that a list and a call agree whatever a list handler says. */
function entryFor(kind: Kind, key: string, registration: Registration, describe: CompiledTraits['describe']): Entry {
  const {
    name = key,
    title,
    description,
    annotations,
    icons,
    _meta,
    inputSchema,
    outputSchema,
    metadata,
  } = registration;
  // A copy, since the SDKs update a registration in place and a change is to be announced.
  const listed: Json =
    kind === 'tool'
      ? { name, title, description, annotations, icons, _meta, inputSchema, outputSchema }
      : { name, title, ...metadata };
  const uriTemplate = registration.resourceTemplate?.uriTemplate;
  const entry = entryOf(kind, uriTemplate?.toString() ?? key, listed, describe);
  const { template } = entry;
  // The SDK's own way of matching says which template it will give a URI to.
  if (template && uriTemplate)
    entry.template = { ...template, match: (uri) => (uriTemplate.match(uri) ? {} : undefined) };
  if (!registration.enabled) entry.shut = true;
  return entry;
}

/** The SDKs' templates throw on a URI of a million characters, and are slow long before. */
const MAX_URI_LENGTH = 16 * 1024;
const STAND_IN = 'about:blank';

/** What an `McpServer` has registered. Its lists are still its handlers', less what is not registered. */
export function catalogOfMcpServer(registries: Registries, load: Load, traits: CompiledTraits, log: Log): Catalog {
  const listed = catalogOfServer(load, traits);
  const read = new Map<Kind, Entry[]>();
  let resources: Map<string, Entry> | undefined;

  function entries(kind: keyof Registries): Entry[] {
    const known = read.get(kind) ?? registered(registries, kind, traits);
    read.set(kind, known);
    return known;
  }

  function find(kind: keyof Registries, name: string): Entry | undefined {
    if (kind === 'template') return entries(kind).find(({ item }) => item.name === name);
    const exact = Object.hasOwn(registries[kind], name) ? registries[kind][name] : undefined;
    // A missing name gets an entry too, or the time that a hidden one takes would give it away.
    const entry = entryFor(kind, exact ? name : STAND_IN, exact ?? { enabled: true }, traits.describe);
    if (exact || kind === 'tool') return exact && entry;
    // Of two that are one URI, the SDKs serve the first.
    resources ??= new Map(
      entries(kind)
        .map((entry): [string, Entry] => [entry.item.name, entry])
        .reverse(),
    );
    return resources.get(name);
  }

  async function list(kind: Kind): Promise<Listing> {
    if (!isRegistered(registries, kind) || kind === 'resource') return listed.list(kind);
    const { method, member, key } = LISTS[kind];
    const { values, rest } = await readPages(member, (cursor) => load(method, cursor));
    const known: Entry[] = [];
    for (const shown of values) {
      const { item, shut } = find(kind, String(shown[key])) ?? {};
      if (item) known.push({ item, listed: shown, shut });
      else {
        const message = `The ${kind} "${shown[key]}" is not registered with the McpServer, so guard() does not serve it.`;
        log({ level: 'error', event: 'unregistered_item', message });
      }
    }
    return { entries: known, rest };
  }

  return {
    describe: listed.describe,
    itemAt: listed.itemAt,
    registered: isRegistered(registries, 'resource'),
    maxUriLength: MAX_URI_LENGTH,
    entries: (kind) => (isRegistered(registries, kind) ? entries(kind) : listed.entries(kind)),
    find: (kind, name) => (isRegistered(registries, kind) ? find(kind, name) : listed.find(kind, name)),
    list,
  };
}

/** Prompts and events are known by their lists. So is any kind that an `McpServer` serves only through `mcp.server`. */
export function isRegistered(registries: Registries, kind: Kind): kind is keyof Registries {
  if (kind === 'tool') return !isEmpty(registries.tool);
  return (
    (kind === 'resource' || kind === 'template') && !(isEmpty(registries.resource) && isEmpty(registries.template))
  );
}

const filled = new WeakSet<object>();

/** Once is enough, since counting keys costs as much as there are. A registry that is emptied stays the source. */
function isEmpty(registry: object): boolean {
  if (!filled.has(registry) && Object.keys(registry).length > 0) filled.add(registry);
  return !filled.has(registry);
}
