import { isDeepStrictEqual } from 'node:util';
import { dig, elements, isObject, type JsonObject } from '../model/json.js';
import { MAX_LENGTH, number, text } from './scalars.js';
import { flatten, MAX_NESTING, numberAt, propertiesOf } from './schema.js';
import { satisfies } from './validate.js';

export { propertiesOf };

const MAX_VALUES = 5000;
const ATTEMPTS = 6;

/** One attempt at a value for a whole schema. */
interface Attempt {
  root: unknown;
  /** Which alternative to take wherever there are several. Only the first attempt trusts defaults and examples. */
  choice: number;
  left: number;
}

/** A part of a schema as a schema of its own, with the definitions that it may refer to. */
const standalone = (part: unknown, root: unknown): unknown =>
  isObject(part) ? { $defs: dig(root, '$defs'), definitions: dig(root, 'definitions'), ...part } : part;

function objectFor(raw: unknown, attempt: Attempt, depth: number, nth: number): JsonObject {
  const { root, choice } = attempt;
  const branches = new Set<unknown>();
  // A branch may ask for more properties, which may meet more conditions.
  for (let round = 0; ; round++) {
    const schema = flatten({ allOf: [raw, ...branches] }, root, choice);
    const names = new Set(elements(schema.required).map(String));
    const least = Math.min(Math.max(numberAt(schema, 'minProperties') ?? 0, nth > 0 ? 1 : 0), MAX_LENGTH);
    const patterns = Object.entries(isObject(schema.patternProperties) ? schema.patternProperties : {});
    const [pattern, extra = schema.additionalProperties] = patterns[0] ?? [];
    const keys = { ...flatten(schema.propertyNames, root, choice), ...(pattern && { pattern }) };
    const spare = Array.from({ length: least }, (_, index) => String(valueFor(keys, attempt, depth + 1, index)));
    for (const name of [...propertiesOf(schema).map(([name]) => name), ...spare])
      if (names.size < least) names.add(name);
    const member = (name: string): unknown =>
      valueFor(dig(schema, 'properties', name) ?? extra, attempt, depth + 1, nth);
    const value = Object.fromEntries([...names].map((name) => [name, member(name)]));

    const known = branches.size;
    for (const { test, met, unmet } of elements(schema.conditions).filter(isObject)) {
      const branch = attempt.left-- > 0 && (satisfies(standalone(test, root), value) ? met : unmet);
      if (isObject(branch) && ![...branches].some((other) => isDeepStrictEqual(other, branch))) branches.add(branch);
    }
    if (branches.size === known || round >= MAX_NESTING) return value;
  }
}

function arrayFor(schema: JsonObject, attempt: Attempt, depth: number, nth: number): unknown[] {
  const tuple = elements(schema.prefixItems ?? schema.items);
  const contained = schema.contains === undefined ? 0 : (numberAt(schema, 'minContains') ?? 1);
  const least = Math.max(numberAt(schema, 'minItems') ?? 0, tuple.length + contained, nth > 0 ? 1 : 0);
  return Array.from({ length: Math.min(least, MAX_LENGTH) }, (_, index) => {
    const item = tuple[index] ?? { allOf: [schema.items, index < tuple.length + contained && schema.contains] };
    return valueFor(item, attempt, depth + 1, nth + (schema.uniqueItems ? index : 0));
  });
}

/** A value for a schema. Another `nth` gives another, for arrays of unique items. */
function valueFor(raw: unknown, attempt: Attempt, depth: number, nth: number): unknown {
  if (depth > MAX_NESTING || attempt.left-- <= 0) return null;
  const { root, choice } = attempt;
  const schema = flatten(raw, root, choice);
  const options = elements(schema.enum).filter((option) => option !== null);
  const suggested = choice + nth === 0 ? [schema.default, elements(schema.examples)[0]] : [];
  const given = [schema.const, ...suggested, options[(choice + nth) % options.length]];
  const chosen = given.find((value) => value !== undefined && value !== null);
  if (chosen !== undefined && depth > 0) return chosen;
  const implied = depth === 0 || propertiesOf(schema).length > 0 ? 'object' : 'string';
  const type = [schema.type].flat().find((name) => name !== 'null') ?? (schema.type ? 'null' : implied);
  if (type === 'object') return objectFor(raw, attempt, depth, nth);
  if (type === 'array') return arrayFor(schema, attempt, depth, nth);
  if (type === 'integer' || type === 'number') return number(schema, type === 'integer', choice + nth);
  if (type === 'boolean') return nth % 2 === 1;
  return type === 'null' ? null : text(schema, choice + nth);
}

/** The least that satisfies an input schema, with plain values. If no attempt does, the first: ask `satisfies`. */
export function validArguments(schema: unknown): JsonObject {
  let first: JsonObject | undefined;
  for (let choice = 0; choice < ATTEMPTS; choice++) {
    const value = valueFor(schema, { root: schema, choice, left: MAX_VALUES }, 0, 0);
    const args = isObject(value) ? value : {};
    if (satisfies(schema, args) !== false) return args;
    first ??= args;
  }
  return first ?? {};
}

/**
 * Arguments that a validating server must reject, if there are any: none at all, where one is required. A wrong value
 * may be coerced, and a missing one that has a default or may be null may be filled in, and then the tool would run.
 */
export function invalidArguments(raw: unknown): JsonObject[] {
  const schema = flatten(raw, raw);
  const needed = elements(schema.required).some((name) => {
    const property = dig(schema, 'properties', String(name));
    const defaulted = [undefined, 0].some((choice) => 'default' in flatten(property, raw, choice));
    return !defaulted && satisfies(standalone(property, raw), null) === false;
  });
  return needed ? [{}] : [];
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
