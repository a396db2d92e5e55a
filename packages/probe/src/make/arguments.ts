import RandExp from 'randexp';
import { dig, elements, isObject, type JsonObject } from '../model/json.js';

const MAX_NESTING = 8;
const MAX_LENGTH = 1000;
const MAX_VALUES = 5000;

// Reserved names and addresses, so that a tool that acts on one reaches nobody.
const FORMATS: Record<string, string> = {
  date: '2020-01-01',
  'date-time': '2020-01-01T00:00:00Z',
  time: '00:00:00Z',
  duration: 'PT1S',
  email: 'probe@example.invalid',
  hostname: 'example.invalid',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  uri: 'https://example.invalid/',
  url: 'https://example.invalid/',
  uuid: '00000000-0000-4000-8000-000000000000',
};

const numberAt = (schema: JsonObject, key: string): number | undefined =>
  typeof schema[key] === 'number' ? schema[key] : undefined;

/** A schema's own properties. */
export const propertiesOf = (schema: unknown): [name: string, schema: unknown][] => {
  const properties = dig(schema, 'properties');
  return isObject(properties) ? Object.entries(properties) : [];
};

/** A schema with its `$ref` and `allOf` folded in, and with `choose`, the first useful alternative too. */
function resolve(schema: unknown, root: unknown, choose: boolean, depth = 0): JsonObject {
  if (!isObject(schema) || depth > MAX_NESTING) return {};
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const path = typeof $ref === 'string' ? $ref.split('/').slice(1) : undefined;
  const alternative = choose && elements(anyOf ?? oneOf).find((option) => dig(option, 'type') !== 'null');
  const parts = [path && dig(root, ...path), ...elements(allOf).slice(0, 4), alternative].filter(Boolean);
  if (parts.length === 0) return own;
  const all = [...parts.map((part) => resolve(part, root, choose, depth + 1)), own];
  const properties = Object.fromEntries(all.flatMap(propertiesOf));
  return Object.assign({}, ...all, { properties, required: all.flatMap((part) => elements(part.required)) });
}

function text(schema: JsonObject): string {
  const { format, pattern } = schema;
  if (typeof format === 'string' && Object.hasOwn(FORMATS, format)) return FORMATS[format] ?? '';
  const least = Math.min(numberAt(schema, 'minLength') ?? 0, MAX_LENGTH);
  const plain = 'probe'.padEnd(least, 'x').slice(0, numberAt(schema, 'maxLength'));
  if (typeof pattern !== 'string') return plain;
  const repeats = [...pattern.matchAll(/\{(\d+)/g)].reduce((product, match) => product * Number(match[1] || 1), 1);
  try {
    const generator = new RandExp(pattern);
    generator.max = Math.max(least, 1);
    generator.randInt = (from, to) => (to - from === generator.max ? Math.max(from, Math.min(least, to)) : from);
    return repeats > 1e6 ? plain : generator.gen() || plain;
  } catch {
    // A pattern in another language's dialect. The control shows whether the plain value will do.
    return plain;
  }
}

function number(schema: JsonObject, integer: boolean): number {
  const step = numberAt(schema, 'multipleOf') ?? (integer ? 1 : undefined);
  const above = numberAt(schema, 'exclusiveMinimum') ?? Number.NEGATIVE_INFINITY;
  const below = numberAt(schema, 'exclusiveMaximum') ?? Number.POSITIVE_INFINITY;
  const low = Math.max(numberAt(schema, 'minimum') ?? above, above);
  const high = Math.min(numberAt(schema, 'maximum') ?? below, below);
  const tries = [1, low, low + (step ?? 1), high, high - (step ?? 1), (low + high) / 2];
  const rounded = tries.map((value) => (step ? Math.ceil(value / step) * step : value));
  return rounded.find((value) => value >= low && value <= high && value > above && value < below) ?? 1;
}

function valueFor(raw: unknown, root: unknown, depth: number, budget: { left: number }): unknown {
  if (depth > MAX_NESTING || budget.left-- <= 0) return null;
  const schema = resolve(raw, root, true);
  const given = [schema.const, schema.default, elements(schema.examples)[0], elements(schema.enum)[0]];
  const chosen = given.find((value) => value !== undefined && value !== null);
  if (chosen !== undefined && depth > 0) return chosen;
  const inner = (member: unknown): unknown => valueFor(member, root, depth + 1, budget);
  const implied = depth === 0 || propertiesOf(schema).length > 0 ? 'object' : 'string';
  const type = [schema.type].flat().find((name) => name !== 'null') ?? (schema.type ? 'null' : implied);
  if (type === 'object') {
    const required = elements(schema.required).map(String);
    return Object.fromEntries(required.map((name) => [name, inner(dig(schema, 'properties', name))]));
  }
  if (type === 'array') {
    const tuple = elements(schema.prefixItems ?? schema.items);
    const length = Math.min(Math.max(numberAt(schema, 'minItems') ?? 0, tuple.length), MAX_LENGTH);
    return Array.from({ length }, (_, index) => inner(tuple[index] ?? schema.items));
  }
  if (type === 'integer' || type === 'number') return number(schema, type === 'integer');
  if (type === 'boolean') return false;
  return type === 'null' ? null : text(schema);
}

/** The least that satisfies an input schema: its required properties, with plain values. */
export function validArguments(schema: unknown): JsonObject {
  const value = valueFor(schema, schema, 0, { left: MAX_VALUES });
  return isObject(value) ? value : {};
}

// Values that no lenient server would coerce into a valid one.
function wrongValue(schema: JsonObject): unknown {
  if (Array.isArray(schema.enum)) return schema.enum.includes('qzx') ? undefined : 'qzx';
  const types = [schema.type ?? []].flat();
  if (types.length === 0) return undefined;
  if (!types.includes('object')) return { qzx: true };
  return types.includes('boolean') ? undefined : true;
}

/** Arguments that certainly break an input schema: a wrong value, and a missing property. None if nothing can. */
export function invalidArguments(raw: unknown, valid: JsonObject): JsonObject[] {
  const schema = resolve(raw, raw, false);
  const wrong = propertiesOf(schema)
    .map(([name, property]) => [name, wrongValue(resolve(property, raw, false))] as const)
    .filter(([, value]) => value !== undefined);
  return [
    ...(wrong.length > 0 ? [Object.fromEntries([...Object.entries(valid), ...wrong])] : []),
    ...(elements(schema.required).length > 0 ? [{}] : []),
  ];
}

/** The `Mcp-Param-*` headers that a schema's `x-mcp-header` marks ask for. */
export function mirroredHeaders(schema: unknown, values: unknown): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, property] of propertiesOf(schema)) {
    const header = dig(property, 'x-mcp-header');
    const value = dig(values, name);
    if (isObject(value)) Object.assign(headers, mirroredHeaders(property, value));
    else if (typeof header === 'string' && /^[\w!#$%&'*+.^`|~-]+$/.test(header) && (value ?? null) !== null) {
      headers[`mcp-param-${header.toLowerCase()}`] = String(value);
    }
  }
  return headers;
}
