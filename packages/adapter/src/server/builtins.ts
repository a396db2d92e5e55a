import type { JsonSchema } from '../protocol/schema-types.js';
import { DISCOVER, EXECUTE, GET_INFO, SITE_INFO_TOOL } from './registry/catalog.js';
import { type AbilityEntry, type AnyAbility, abilityEntry } from './registry/entries.js';

const READ_ONLY = { readOnlyHint: true, destructiveHint: false, idempotentHint: true };
const string = { type: 'string' };
const counts = { type: 'object', additionalProperties: { type: 'integer' } };
const abilityName = { type: 'string', description: "The ability's full name, as namespace/name" };

function object(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  return { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) };
}

/** Built-in tools pass the same gates as any other. They need the request itself, so `callTool` does their work. */
function builtin(definition: Omit<AnyAbility, 'handler'>): AbilityEntry {
  return abilityEntry({ annotations: READ_ONLY, tier: 'read', tags: ['built-in'], ...definition, handler: () => null });
}

export const DISCOVER_TOOL = builtin({
  name: DISCOVER,
  label: 'Discover Abilities',
  description: 'Lists the abilities that you can reach through the execute tool.',
  output: object(
    {
      abilities: {
        type: 'array',
        items: object({ name: string, label: string, description: string }, { category: string }),
      },
    },
    { categories: { type: 'array', items: object({ name: string, label: string }, { description: string }) } },
  ),
});

export const GET_INFO_TOOL = builtin({
  name: GET_INFO,
  label: 'Get Ability Info',
  description: 'Describes one ability, with the schemas of its input and output.',
  input: object({ ability_name: abilityName }),
  output: object(
    { name: string, label: string, description: string, input_schema: { type: 'object' } },
    { output_schema: { type: 'object' }, meta: { type: 'object' } },
  ),
});

export const EXECUTE_TOOL = builtin({
  name: EXECUTE,
  label: 'Execute Ability',
  description: 'Runs one ability with the given parameters.',
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false },
  input: object({ ability_name: abilityName, parameters: { type: 'object', description: "The ability's input" } }),
  output: object({ success: { type: 'boolean' } }, { data: { description: "The ability's result" }, error: string }),
});

export const ABILITY_TOOLS = [DISCOVER_TOOL, GET_INFO_TOOL, EXECUTE_TOOL];

export const SITE_INFO = builtin({
  name: 'mcp-adapter/get-site-info',
  toolName: SITE_INFO_TOOL,
  label: 'Get Site Info',
  description: 'Describes this server: its tier, and how many tools and abilities each gate withholds from you.',
  output: object({ id: string, name: string, tier: string, tools: counts, abilities: counts }, { description: string }),
});
