import type { Entry, Catalog as FilterCatalog } from '../filter/catalog.js';
import type { Kind } from '../protocol/methods.js';
import { ABILITY_TOOLS, SITE_INFO } from './builtins.js';
import type { ExposureFilter } from './exposure.js';
import type { Catalog } from './registry/catalog.js';

const MAX_URI_LENGTH = 2048;

/** What one server adds to its registry. */
export interface Additions {
  abilityTools?: boolean;
  siteInfo?: boolean;
  filters?: readonly ExposureFilter[];
}

/** A registry's catalog with one server's built-in tools and filters added. */
export interface Offer extends Catalog {
  /** As the filter reads it. */
  catalog: FilterCatalog;
  /** All that a rule may name. */
  named(kind: Kind): readonly Entry[];
  /** The name that a switch goes by, given a tool's or an ability's. */
  toolNamed(name: string): string | undefined;
}

export function offerOf(source: Catalog, { abilityTools = true, siteInfo = true, filters = [] }: Additions): Offer {
  const abilities = [...source.tools.values()];
  const direct = [
    ...(siteInfo ? [SITE_INFO] : []),
    ...(abilityTools ? ABILITY_TOOLS : []),
    ...abilities.filter(({ definition }) => definition.direct === true),
  ];
  const indirect = abilities.filter(({ definition }) => definition.direct !== true);
  const byName: Record<Kind, ReadonlyMap<string, Entry>> = {
    tool: new Map(direct.map((entry) => [entry.item.name, entry])),
    prompt: source.prompts,
    resource: source.resources,
    template: source.templates,
    event: new Map(),
  };
  const inOrder = new Map(Object.entries(byName).map(([kind, entries]) => [kind, [...entries.values()]]));
  const entries = (kind: Kind): readonly Entry[] => inOrder.get(kind) ?? [];

  return {
    ...source,
    filters: [...source.filters, ...filters],
    catalog: {
      entries,
      find: (kind, name) => byName[kind].get(name),
      indirect,
      registered: true,
      maxUriLength: MAX_URI_LENGTH,
    },
    named: (kind) => (kind === 'tool' ? [...direct, ...indirect] : entries(kind)),
    toolNamed: (name) => (byName.tool.get(name) ?? source.tools.get(name) ?? source.abilities.get(name))?.item.name,
  };
}
