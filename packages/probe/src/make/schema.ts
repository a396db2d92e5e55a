import { dig, elements, isObject, type JsonObject, members } from '../model/json.js';

export const MAX_NESTING = 8;
const MAX_PARTS = 16;
const MAX_FOLDED = 200;

/** A schema's own properties. */
export const propertiesOf = (schema: unknown): [name: string, schema: unknown][] => {
  const properties = dig(schema, 'properties');
  return isObject(properties) ? Object.entries(properties) : [];
};

export const numberAt = (schema: JsonObject, key: string): number | undefined =>
  typeof schema[key] === 'number' ? schema[key] : undefined;

/** What a `$ref` names within `root`: by JSON pointer, `$anchor` or `$id`. */
function target(ref: string, root: unknown): unknown {
  const [address = '', ...fragment] = ref.split('#');
  const find = (test: (schema: JsonObject) => boolean): unknown =>
    members(root).find(([, schema]) => isObject(schema) && test(schema))?.[1];
  const base = address ? find(({ $id }) => typeof $id === 'string' && $id.endsWith(address)) : root;
  const pointer = new URLSearchParams(`p=${fragment.join('#').replace(/[+&]/g, encodeURIComponent)}`).get('p') ?? '';
  if (/^[^/]/.test(pointer)) {
    return find(({ $anchor, $dynamicAnchor, $id }) => [$anchor, $dynamicAnchor].includes(pointer) || $id === ref);
  }
  const steps = pointer.split('/').slice(1);
  return steps
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce((here, step) => (Array.isArray(here) ? here[Number(step)] : dig(here, step)), base);
}

/** One schema for what several ask. Their conditions are kept as a list under `conditions`. */
function merge(all: JsonObject[]): JsonObject {
  const properties = new Map<string, unknown>();
  for (const [name, schema] of all.flatMap(propertiesOf)) {
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), schema] } : schema);
  }
  return Object.assign({}, ...all, {
    properties: Object.fromEntries(properties),
    required: all.flatMap((part) => elements(part.required)),
    conditions: all.flatMap((part) => elements(part.conditions)),
  });
}

/** A schema's `if`, and its dependencies in the same form. */
function conditionsOf(schema: JsonObject): JsonObject[] {
  const dependent = [schema.dependentRequired, schema.dependentSchemas, schema.dependencies].filter(isObject);
  const rows = dependent
    .flatMap(Object.entries)
    .map(([name, needs]) => [{ required: [name] }, Array.isArray(needs) ? { required: needs } : needs]);
  if (schema.if !== undefined) rows.push([schema.if, schema.then, schema.else]);
  return rows.map(([test, met, unmet]) => ({ test, met, unmet }));
}

/** A schema with its `$ref` and `allOf` folded in, and with `choice`, that one of its alternatives too. */
export function flatten(raw: unknown, root: unknown, choice?: number): JsonObject {
  let left = MAX_FOLDED;
  function fold(schema: unknown, depth: number): JsonObject {
    if (!isObject(schema) || depth > MAX_NESTING || left-- <= 0) return {};
    const { $ref, $dynamicRef, allOf, anyOf, oneOf, ...rest } = schema;
    const own = { ...rest, conditions: conditionsOf(schema) };
    const ref = $ref ?? $dynamicRef;
    const chosen = (choice === undefined ? [] : [anyOf, oneOf]).map((options) => {
      const useful = elements(options).filter((option) => dig(option, 'type') !== 'null');
      return useful[(choice ?? 0) % useful.length];
    });
    const parts = [typeof ref === 'string' && target(ref, root), ...elements(allOf).slice(0, MAX_PARTS), ...chosen];
    return merge([...parts.filter(Boolean).map((part) => fold(part, depth + 1)), own]);
  }
  return fold(raw, 0);
}
