import { reaches, type Tier } from '../policy/tiers.js';
import { METHOD_NOT_FOUND } from '../protocol/errors.js';
import type { Json } from '../protocol/methods.js';
import type { Caller } from './caller.js';
import { type Catalog, type Entry, entryOf, type Listing } from './catalog.js';
import { type Counts, countTools } from './counts.js';

const LISTED = {
  name: 'get-site-info',
  description: 'Describes this server: its tier, and how many tools each gate withholds from you.',
  inputSchema: { type: 'object', properties: {} },
  annotations: { readOnlyHint: true },
};

/** The one tool that the filter can serve by itself. It passes the same gates as any other. */
export const SITE_INFO: Entry = entryOf('tool', LISTED.name, LISTED, (item) => ({ ...item, tags: ['built-in'] }));

export async function siteInfo(caller: Caller): Promise<{ id: string; tier?: Tier; tools: Counts }> {
  const { context, scopeTier, settings } = caller;
  const tier = reaches(scopeTier, settings.tier) ? settings.tier : scopeTier;
  return { id: context.serverId, tier, tools: await countTools(caller) };
}

export async function callSiteInfo(caller: Caller): Promise<Json> {
  const info = await siteInfo(caller);
  return { content: [{ type: 'text', text: JSON.stringify(info) }], structuredContent: info };
}

const extended = new WeakMap<readonly Entry[], readonly Entry[]>();

/** Adds the tool to a catalogue, in place of any of the same name. */
export function withSiteInfo(catalog: Catalog): Catalog {
  const own = { ...SITE_INFO, item: catalog.describe?.(SITE_INFO.item, LISTED) ?? SITE_INFO.item };
  function add(tools: readonly Entry[]): readonly Entry[] {
    const known = extended.get(tools) ?? [...tools.filter(({ item }) => item.name !== LISTED.name), own];
    extended.set(tools, known);
    return known;
  }
  const list = async (kind: Parameters<Catalog['entries']>[0]): Promise<Listing> =>
    (await catalog.list?.(kind)) ?? { entries: await catalog.entries(kind) };

  return {
    ...catalog,
    entries: async (kind) => (kind === 'tool' ? add(await catalog.entries(kind)) : catalog.entries(kind)),
    find: (kind, name) => (kind === 'tool' && name === LISTED.name ? own : catalog.find(kind, name)),
    async list(kind) {
      if (kind !== 'tool') return list(kind);
      const { entries, rest } = await list(kind).catch((error: unknown): Listing => {
        if (Object(error).code === METHOD_NOT_FOUND) return { entries: [] };
        throw error;
      });
      return { entries: add(entries), rest };
    },
  };
}
