import type { ExposureFilter } from '../exposure.js';
import type { Category } from './definitions.js';
import type { AbilityEntry, PromptEntry, ResourceEntry, TemplateEntry } from './entries.js';

export const DISCOVER = 'mcp-adapter/discover-abilities';
export const GET_INFO = 'mcp-adapter/get-ability-info';
export const EXECUTE = 'mcp-adapter/execute-ability';
export const SITE_INFO_TOOL = 'get-site-info';

const RESERVED_TOOLS = [...[DISCOVER, GET_INFO, EXECUTE].map((name) => name.replace('/', '-')), SITE_INFO_TOOL];

/** All that a registry holds. Maps, so that no name can reach a prototype. */
export interface Catalog {
  abilities: Map<string, AbilityEntry>;
  /** Every ability by its tool name, direct or not, since switches go by that name. */
  tools: Map<string, AbilityEntry>;
  prompts: Map<string, PromptEntry>;
  resources: Map<string, ResourceEntry>;
  templates: Map<string, TemplateEntry>;
  categories: Map<string, Category>;
  filters: ExposureFilter[];
}

/** An empty catalog, or a copy of one. */
export function createCatalog(from?: Catalog): Catalog {
  return {
    abilities: new Map(from?.abilities),
    tools: new Map(from?.tools),
    prompts: new Map(from?.prompts),
    resources: new Map(from?.resources),
    templates: new Map(from?.templates),
    categories: new Map(from?.categories),
    filters: [...(from?.filters ?? [])],
  };
}

export function addAbility(catalog: Catalog, entry: AbilityEntry): void {
  const { name } = entry.ability;
  const tool = entry.item.name;
  const rival = catalog.tools.get(tool)?.ability.name;
  if (rival !== undefined && rival !== name) {
    throw new Error(`Abilities "${rival}" and "${name}" both map to the tool name "${tool}".`);
  }
  if (RESERVED_TOOLS.includes(tool)) throw new Error(`Ability "${name}" maps to "${tool}", which is a built-in tool.`);
  addOnce(catalog.abilities, name, entry, 'Ability');
  catalog.tools.set(tool, entry);
}

export function addOnce<T>(entries: Map<string, T>, name: string, entry: T, kind: string): void {
  if (entries.has(name)) throw new Error(`${kind} "${name}" is registered twice.`);
  entries.set(name, entry);
}
