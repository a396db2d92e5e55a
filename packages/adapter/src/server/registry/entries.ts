import type { Item } from '../../policy/item.js';
import { assertFlags, assertKeys } from '../../policy/keys.js';
import { normalUri } from '../../policy/uri.js';
import { admitPreview, admitToken, CONFIRM_TOKEN, underResult } from '../../protocol/advertise.js';
import { assertValidMarks, type MirroredArgument, mirroredArguments } from '../../protocol/mirrored.js';
import { type CompiledSchema, compileSchema } from '../../protocol/schema.js';
import type { JsonSchema } from '../../protocol/schema-types.js';
import { prepared } from '../../protocol/serialize.js';
import { presentationOf, rulesOf } from './common.js';
import type {
  Ability,
  AbilityDefinition,
  PromptArgument,
  PromptDefinition,
  ResourceDefinition,
  TemplateDefinition,
} from './definitions.js';
import { parseUriTemplate, type UriTemplate } from './uri-template.js';

/** A registered item: what the gates see, what lists show, and what was written. */
export interface Registered<D = unknown> {
  item: Item;
  listed: object;
  definition: D;
}

export type AnyAbility = AbilityDefinition<JsonSchema | undefined, JsonSchema | undefined>;

export interface AbilityEntry extends Registered<AnyAbility> {
  ability: Ability;
  input: CompiledSchema;
  output?: CompiledSchema;
  /** Whether a direct call's structured result travels under `result`. */
  wraps: boolean;
  /** The arguments that 2026-07-28 clients repeat in HTTP headers. */
  mirrored: MirroredArgument[];
  /** As the get-info tool shows them. */
  schemas: { input_schema: JsonSchema; output_schema?: JsonSchema };
}

export type PromptEntry = Registered<PromptDefinition<Record<string, PromptArgument>>>;
export type ResourceEntry = Registered<ResourceDefinition>;
export type TemplateEntry = Registered<TemplateDefinition<string>> & { template: UriTemplate };

const HINTS = ['readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'];
const ABILITY = 'category annotations direct toolName public input output advertise permission confirm'.split(' ');

export function abilityEntry(definition: AnyAbility): AbilityEntry {
  const { name, description, category, confirm, advertise, annotations = {} } = definition;
  const owner = `Ability "${name}"`;
  if (!/^[a-z0-9_-]+\/[a-z0-9_-]+$/.test(name)) {
    throw new Error(`${owner} must be named namespace/name, in lower-case letters, digits, "-" and "_".`);
  }
  const toolName = definition.toolName ?? name.replace('/', '-');
  if (!/^[\w.-]{1,128}$/.test(toolName)) {
    throw new Error(`${owner} has the tool name "${toolName}". Use up to 128 letters, digits, ".", "-" and "_".`);
  }
  assertKeys(annotations, ['title', ...HINTS], `${owner}: "annotations"`);
  assertFlags(annotations, HINTS, owner);
  assertFlags(definition, ['direct', 'public'], owner);
  const rules = rulesOf(definition, ABILITY, owner, annotations.readOnlyHint === true ? 'read' : 'write');

  const input = blaming(`${owner} has a bad input schema`, () => {
    const schema = compileSchema(definition.input ?? { type: 'object' }, 'input', advertise?.input);
    if ((schema.json.type ?? 'object') !== 'object') throw new Error('it must describe an object');
    if (confirm && CONFIRM_TOKEN in Object(schema.json.properties)) throw new Error(`${CONFIRM_TOKEN} is reserved`);
    assertValidMarks(schema.json);
    return schema;
  });
  const declared = definition.output;
  const output =
    declared && blaming(`${owner} has a bad output schema`, () => compileSchema(declared, 'output', advertise?.output));
  const wraps = output !== undefined && output.json.type !== 'object';
  const inputSchema = { type: 'object', ...(confirm ? admitToken(input.json) : input.json) };
  const shown = (schema?: JsonSchema): JsonSchema | undefined => (schema && confirm ? admitPreview(schema) : schema);

  const hints = Object.freeze({ ...annotations });

  return {
    definition,
    item: Object.freeze({ kind: 'tool', name: toolName, alias: name, annotations: hints, ...rules }),
    ability: Object.freeze({
      name,
      label: definition.label ?? definition.title ?? name,
      category,
      annotations: hints,
      public: definition.public === true,
      ...rules,
      description,
    }),
    input,
    output,
    wraps,
    mirrored: mirroredArguments(input.json),
    schemas: { input_schema: inputSchema, output_schema: shown(output?.json) },
    listed: prepared({
      name: toolName,
      ...presentationOf(definition),
      inputSchema,
      outputSchema: shown(wraps ? underResult(output.json) : output?.json),
      annotations: definition.annotations,
    }),
  };
}

export function promptEntry(definition: PromptEntry['definition']): PromptEntry {
  const { name } = definition;
  const rules = rulesOf(definition, ['arguments'], `Prompt "${name}"`);
  const parameters = Object.entries(definition.arguments ?? {}).map(([name, { description, required }]) => ({
    name,
    description,
    required,
  }));
  return {
    definition,
    item: Object.freeze({ kind: 'prompt', name, ...rules }),
    listed: { name, ...presentationOf(definition), arguments: parameters },
  };
}

export function resourceEntry(definition: ResourceDefinition): ResourceEntry {
  const { name, mimeType } = definition;
  const owner = `Resource "${definition.uri}"`;
  if (!URL.canParse(definition.uri)) throw new Error(`${owner} needs a URI with a scheme.`);
  const uri = normalUri(definition.uri);
  const rules = rulesOf(definition, ['uri', 'mimeType'], owner);
  return {
    definition,
    // Patterns are written against the URI as it was registered.
    item: Object.freeze({ kind: 'resource', name: uri, alias: definition.uri, ...rules }),
    listed: { uri, name, ...presentationOf(definition), mimeType },
  };
}

export function templateEntry(definition: TemplateDefinition<string>): TemplateEntry {
  const { uriTemplate, name, mimeType } = definition;
  const owner = `Template "${uriTemplate}"`;
  const rules = rulesOf(definition, ['uriTemplate', 'mimeType', 'complete', 'permission', 'list'], owner);
  const template = blaming(`${owner} is not supported`, () => parseUriTemplate(uriTemplate));
  assertKeys(definition.complete ?? {}, template.variables, `${owner}: "complete"`);
  return {
    definition,
    template,
    item: Object.freeze({ kind: 'template', name: uriTemplate, ...rules }),
    listed: { uriTemplate, name, ...presentationOf(definition), mimeType },
  };
}

function blaming<T>(problem: string, build: () => T): T {
  try {
    return build();
  } catch (cause) {
    throw new Error(`${problem}: ${(cause as Error).message}.`, { cause });
  }
}
