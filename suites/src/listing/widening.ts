import { isDeepStrictEqual } from 'node:util';
import { dig, elements, isObject, type JsonObject } from '@mcp-exposure/probe';

/** Keywords that allow more when their number falls, and when it rises. */
const floors = /^(minimum|exclusiveMinimum|min[A-Z]\w+)$/;
const ceilings = /^(maximum|exclusiveMaximum|max[A-Z]\w+)$/;
/** Their value is a schema, and where they are missing anything goes. */
const subschemas = ['items', 'additionalProperties', 'unevaluatedProperties', 'propertyNames', 'then', 'else'];
/** Keywords that restrict a value in ways that only an equal one is known to keep. */
const exact = /^(pattern|format|multipleOf|uniqueItems|not|if|contains|dependen\w+|\$ref)$/;

const show = (value: unknown): string => (value === undefined ? 'none' : JSON.stringify(value));
const valuesOf = (schema: JsonObject): unknown[] | undefined =>
  'const' in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined;
const membersOf = (value: unknown): JsonObject => (isObject(value) ? value : {});

function loosened(keyword: string, old: unknown, next: unknown): boolean {
  if (isDeepStrictEqual(old, next)) return false;
  if (keyword === 'type') return !(next === 'integer' && old === 'number');
  if (floors.test(keyword)) return !(Number(next) >= Number(old));
  if (ceilings.test(keyword)) return !(Number(next) <= Number(old));
  return exact.test(keyword) && old !== false;
}

/** One schema with its local `$ref` and its `allOf` folded in, so that moving a part elsewhere is no change. */
function folded(schema: unknown, root: unknown, followed = new Set<unknown>()): JsonObject {
  if (followed.has(schema)) return {};
  followed.add(schema);
  const { $ref, allOf, ...own } = membersOf(schema);
  const pointer = typeof $ref === 'string' && /^#(\/|$)/.test($ref) ? $ref.split('/').slice(1) : undefined;
  const target = pointer && dig(root, ...pointer.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')));
  return [...(target ? [target] : []), ...elements(allOf)]
    .map((inner) => folded(inner, root, followed))
    .reduce(merged, $ref === undefined || target ? own : { ...own, $ref });
}

const merged = (one: JsonObject, other: JsonObject): JsonObject => ({
  ...other,
  ...one,
  properties: { ...membersOf(other.properties), ...membersOf(one.properties) },
  required: [...elements(one.required), ...elements(other.required)],
});

/** A schema as the alternatives that it allows, each of one type. A union that holds itself is opened once. */
function spread(schema: JsonObject, root: unknown, opened = new Set<unknown>()): JsonObject[] {
  const { anyOf, oneOf, ...common } = schema;
  const union = anyOf ?? oneOf;
  const branches = opened.has(union) ? [] : elements(union);
  opened.add(union);
  if (branches.length > 0)
    return branches.flatMap((branch) => spread(merged(folded(branch, root), common), root, opened));
  const types = elements(schema.type);
  return types.length > 0 ? types.map((type) => ({ ...common, type })) : [schema];
}

/**
 * The ways in which a schema offers more than it did, as lines for a reviewer. Offering less is no change.
 *
 * @param member - What a property is called, such as `parameter`.
 */
export function widenings(before: unknown, after: unknown, member: string): string[] {
  const compared = new Map<unknown, Map<unknown, string[]>>();

  function compare(was: unknown, now: unknown, path: string): string[] {
    if (now === false || !(isObject(was) || isObject(now) || was === false)) return [];
    if (was === false) return [`${member} ${path}: was refused, and is allowed`];
    // A schema may refer to itself, and many parts to one.
    const known = compared.get(was)?.get(now);
    if (known) return known;
    const results = compared.get(was) ?? new Map<unknown, string[]>();
    compared.set(was, results.set(now, []));
    const lines = [...new Set(alternatives(folded(was, before), folded(now, after), path))];
    results.set(now, lines);
    return lines;
  }

  /** Each alternative that is there now must lie within one that was. */
  function alternatives(was: JsonObject, now: JsonObject, path: string): string[] {
    const olds = spread(was, before);
    const alike = (next: JsonObject): JsonObject[] => {
      const sameType = olds.filter(({ type }) => type === next.type);
      return sameType.length > 0 ? sameType : olds;
    };
    return spread(now, after).flatMap((next) =>
      alike(next)
        .map((old) => [...constraints(old, next, path), ...members(old, next, path)])
        .reduce((fewest, lines) => (lines.length < fewest.length ? lines : fewest)),
    );
  }

  function* constraints(was: JsonObject, now: JsonObject, path: string): Iterable<string> {
    const at = path ? `${member} ${path}: ` : '';
    const [oldValues, newValues] = [valuesOf(was), valuesOf(now)];
    if (oldValues) {
      const added = newValues?.filter((value) => !oldValues.some((old) => isDeepStrictEqual(old, value)));
      if (!added) yield `${at}any value is allowed, not only ${oldValues.map(show).join(', ')}`;
      else if (added.length > 0) yield `${at}enum gains ${added.map(show).join(', ')}`;
      else return;
    }
    for (const [keyword, old] of Object.entries(was)) {
      const next = now[keyword];
      if (loosened(keyword, old, next)) yield `${at}${keyword} was ${show(old)}, and is ${show(next)}`;
    }
  }

  function* members(was: JsonObject, now: JsonObject, path: string): Iterable<string> {
    const below = (name: string): string => (path ? `${path}.${name}` : name);
    // Draft 7 writes a tuple's schemas as a list under `items`.
    for (const group of ['properties', 'patternProperties', Array.isArray(now.items) ? 'items' : 'prefixItems']) {
      const olds: JsonObject = { ...Object(was[group]) };
      for (const [name, schema] of Object.entries(now[group] ?? {})) {
        if (Object.hasOwn(olds, name)) yield* compare(olds[name], schema, below(name));
        else if (schema !== false) yield `new ${member} ${below(name)}`;
      }
    }
    for (const name of elements(was.required))
      if (!elements(now.required).includes(name) && Object.hasOwn(membersOf(now.properties), `${name}`))
        yield `${member} ${below(`${name}`)}: is no longer required`;
    for (const keyword of subschemas.filter((it) => it in was || isObject(now[it])))
      yield* compare(
        was[keyword],
        now[keyword],
        keyword === 'items' ? `${path}[]` : /^(then|else)$/.test(keyword) ? path : below('*'),
      );
  }

  return compare(before, after, '');
}
