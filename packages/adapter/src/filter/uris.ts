import type { Item } from '../policy/item.js';
import { climbs, fixedLength, spellingsOf } from '../policy/uri.js';
import type { Caller } from './caller.js';
import type { Catalog, Entry } from './catalog.js';
import { decide, type Gate } from './gates.js';

/** What became of a name or a URI. With neither `entry` nor `withheld`, the server has no such thing. */
export interface Lookup {
  /** What serves it to this caller. */
  entry?: Entry;
  /** Of a URI that a template serves. */
  variables?: Record<string, string>;
  /** The item that keeps it from this caller, and the gate that stops that item. */
  withheld?: { item: Item; gate?: Gate };
}

interface How {
  /** A template that is taken to serve them all, although they may still have variables. */
  under?: Entry;
  /** Asks the rules also about a URI that nothing claims, which is otherwise just missing. */
  unclaimed?: boolean;
}

/** Who lays claim to a URI, before anything is decided. */
interface Claim {
  entry?: Entry;
  variables?: Record<string, string>;
  /** All must pass. */
  items: Item[];
  shut?: Entry;
}

/**
 * Decides URIs together. Content outranks existence: a URI that anything hidden lays claim to, in any spelling, is
 * withheld, even where something visible would answer.
 */
export async function lookUpUris(caller: Caller, uris: readonly string[], how: How = {}): Promise<Lookup[]> {
  if (uris.length === 0) return [];
  const templates = await caller.catalog.entries('template');
  const claims = await Promise.all(uris.map((uri) => claimsOn(caller, uri, templates, how)));
  const items = [...new Set(claims.flatMap((claim) => claim.items))];
  const gates = new Map((await decide(items, caller)).map((gate, index) => [items[index], gate]));

  return claims.map(({ entry, variables, items: needed, shut }) => {
    const item = needed.find((one) => gates.get(one)) ?? shut?.item;
    return item ? { withheld: { item, gate: gates.get(item) } } : { entry, variables };
  });
}

async function claimsOn(
  caller: Caller,
  uri: string,
  templates: readonly Entry[],
  { under, unclaimed }: How,
): Promise<Claim> {
  const { catalog } = caller;
  if (uri.length > (catalog.maxUriLength ?? Number.POSITIVE_INFINITY)) return { items: [] };
  const spellings = spellingsOf(uri);
  const normal = spellings[0] as string;
  const own = await catalog.find('resource', normal);
  if (own && catalog.registered) return { entry: own, items: [own.item], shut: own.shut ? own : undefined };

  const matching = templates.filter(({ template }) => spellings.some((spelling) => template?.match(spelling)));
  if (own) {
    // A listed resource may be one that a template lists, and then is hidden with it.
    const asTheirs = (template: Entry): Item =>
      caller.byPatterns ? underTemplate(catalog, own.item, template.item) : template.item;
    return { entry: own, items: [own.item, ...matching.map(asTheirs)] };
  }

  // Nothing says how another server resolves `doc://public/..%2Fplans`, so no listed template vouches for it.
  const escapes = !catalog.registered && spellings.some(climbs);
  const entry = under ?? (escapes ? undefined : matching.find(({ template }) => template?.match(normal)));
  const namesakes = await Promise.all(spellings.slice(1).map((spelling) => catalog.find('resource', spelling)));
  const rivals = matching.filter((rival) => !(entry && catalog.registered && yieldsTo(rival, entry, matching)));
  const claimants = [...namesakes, entry, ...rivals].filter((one) => one !== undefined);
  if (claimants.length === 0 && !unclaimed) return { items: [] };
  return {
    entry,
    variables: entry?.template?.match(normal),
    items: [...claimants.map(({ item }) => item), ...spellings.map((one) => itemAt(catalog, one, entry?.item))],
    shut: claimants.find(({ shut }) => shut),
  };
}

/** A catch-all that comes later never gets the URI, and has no content of its own there. */
function yieldsTo(rival: Entry, server: Entry, inOrder: readonly Entry[]): boolean {
  const later = inOrder.indexOf(rival) > inOrder.indexOf(server);
  return later && fixedLength(rival.item.name) < fixedLength(server.item.name);
}

function itemAt(catalog: Catalog, name: string, template?: Item): Item {
  return (
    catalog.itemAt?.(name, template) ?? {
      tags: [],
      tier: 'read',
      ...template,
      kind: 'resource',
      name,
      alias: template?.name,
    }
  );
}

function underTemplate(catalog: Catalog, resource: Item, template: Item): Item {
  const item = itemAt(catalog, resource.name, template);
  return { ...item, tags: [...item.tags, ...resource.tags] };
}

/** The values whose URI nothing keeps from the caller. */
export async function withoutWithheld<T>(
  caller: Caller,
  values: readonly T[],
  uriOf: (value: T) => string,
  how?: How,
): Promise<T[]> {
  const lookups = await lookUpUris(caller, values.map(uriOf), how);
  return values.filter((_, index) => !lookups[index]?.withheld);
}
