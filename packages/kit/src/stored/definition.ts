import { dig, elements, isObject, type JsonObject, type LockedItem } from '@mcp-exposure/probe';
import { byText } from './file.js';

const prose = /^(title|description|\$comment)$/;
/** Their keys are names, so a parameter called `title` is no prose. */
const namedSchemas = /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;
const plainData = /^(enum|const|default|examples|dependentRequired)$/;

const sorted = (entries: [string, unknown][]): JsonObject =>
  Object.fromEntries(entries.sort(([a], [b]) => byText(a, b)));

/** A reworded description changes nobody's rights, and would bury the lines that do. */
function withoutProse(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutProse);
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(([keyword]) => !prose.test(keyword));
  return sorted(
    kept.map(([keyword, value]) => {
      if (namedSchemas.test(keyword) && isObject(value))
        return [keyword, sorted(Object.entries(value).map(([name, inner]) => [name, withoutProse(inner)]))];
      return [keyword, plainData.test(keyword) ? value : withoutProse(value)];
    }),
  );
}

/** What the lock file keeps of a list entry. */
export function recordOf({ kind, definition }: LockedItem): JsonObject {
  if (kind === 'resource') return {};
  if (kind === 'template') return { template: true };
  if (kind === 'prompt') {
    const given = elements(definition.arguments).filter(isObject);
    return { arguments: given.map(({ name, required }) => ({ name, required: required === true })) };
  }
  // An ability's description comes from PHP, under other names.
  const parts = {
    annotations: definition.annotations ?? dig(definition, 'meta', 'annotations'),
    inputSchema: definition.inputSchema ?? definition.input_schema,
    outputSchema: definition.outputSchema ?? definition.output_schema,
    execution: definition.execution,
  };
  const present = Object.entries(parts).filter(([, value]) => isObject(value));
  return Object.fromEntries(present.map(([key, value]) => [key, withoutProse(value)]));
}

/** A record as a list entry again. A schema that was replaced with `"any"` is left out. */
export function definitionOf(
  kind: LockedItem['kind'],
  name: string,
  { template: _, ...record }: JsonObject,
): JsonObject {
  const nameKey = kind === 'resource' ? 'uri' : kind === 'template' ? 'uriTemplate' : 'name';
  return { ...Object.fromEntries(Object.entries(record).filter(([, value]) => value !== 'any')), [nameKey]: name };
}
