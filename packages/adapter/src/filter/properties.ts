import type { ErrorObject } from 'ajv';

export type Keyed = Record<string, unknown>;

export const isKeyed = (value: unknown): value is Keyed =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** In binary, 19.99 is not quite a multiple of 0.01. */
export const DECIMALS = { multipleOfPrecision: 6 };

export const describeErrors = (errors: ErrorObject[] | null | undefined): string =>
  (errors ?? [])
    .slice(0, 5)
    .map(({ instancePath, message, keyword }) =>
      `${instancePath} ${keyword === 'false schema' ? 'is not allowed' : message}`.trim(),
    )
    .join('; ');

/** The schemas that speak of the same value as this one: itself, its alternatives, and what it refers to. */
function partsOf(schema: unknown, root: Keyed, found = new Set<Keyed>()): Set<Keyed> {
  if (!isKeyed(schema) || found.has(schema)) return found;
  found.add(schema);
  const { allOf, anyOf, oneOf, then, else: otherwise, dependentSchemas, $ref } = schema;
  const steps = typeof $ref === 'string' && /^#(\/|$)/.test($ref) ? $ref.split('/').slice(1) : undefined;
  const target = steps?.reduce<unknown>(
    (at, step) => Object(at)[step.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
  for (const part of [allOf, anyOf, oneOf, then, otherwise, Object.values(Object(dependentSchemas)), target].flat()) {
    partsOf(part, root, found);
  }
  return found;
}

const propertiesOf = (parts: readonly Keyed[]): [string, unknown][] =>
  parts.flatMap(({ properties }) => Object.entries(Object(properties)));

/** The properties that a rule speaks of, at any depth, where the schema names its own and not these. */
export function strangersTo(root: Keyed, rule: Keyed): string[] {
  function search(schemas: unknown[], part: unknown, path: string, depth: number): string[] {
    const parts = schemas.flatMap((schema) => [...partsOf(schema, root)]);
    const named = propertiesOf(parts);
    const closed = named.length > 0 && !parts.some(({ additionalProperties }) => additionalProperties);
    // Both may refer to themselves.
    const ruled = parts.length > 0 && depth > 0 ? [...partsOf(part, rule)] : [];
    const items = parts.map((one) => one.items);
    return [
      ...propertiesOf(ruled).flatMap(([name, child]) => {
        const own = named.filter(([other]) => other === name).map(([, schema]) => schema);
        return closed && own.length === 0 ? [path + name] : search(own, child, `${path}${name}.`, depth - 1);
      }),
      ...ruled.flatMap((one) => search(items, one.items, path, depth - 1)),
    ];
  }
  return search([root], rule, '', 8);
}

/** As loosely as any server reads a name: Go ignores case, and others turn `dry-run` into `dryRun`. */
export const folded = (name: string): string =>
  name
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[\s_-]/g, '');

/**
 * Finds a property that the schema does not name, at any depth. Where the schema explicitly allows more, or with
 * `lookalikesOnly`, only another spelling of a named one counts.
 */
export function unnamedProperty(root: Keyed, input: Keyed, lookalikesOnly = false): string | undefined {
  function search(schemas: unknown[], value: unknown, path: string): string | undefined {
    if (typeof value !== 'object' || value === null) return undefined;
    const parts = schemas.flatMap((schema) => [...partsOf(schema, root)]);
    if (parts.length === 0) return undefined;
    const named = propertiesOf(parts);
    const others = parts.flatMap((part) =>
      Array.isArray(value)
        ? [part.items, part.prefixItems].flat()
        : [part.additionalProperties, part.unevaluatedProperties, ...Object.values(Object(part.patternProperties))],
    );
    // Below the top, an empty `properties` is how many servers write "any object".
    const names = path ? named.length > 0 : parts.some(({ properties }) => properties);
    const closed = names && !lookalikesOnly && !others.some(Boolean);

    for (const [key, child] of Object.entries(value)) {
      const own = named.filter(([name]) => name === key).map(([, schema]) => schema);
      const required = parts.some((part) => Array.isArray(part.required) && part.required.includes(key));
      const unnamed = own.length === 0 && !required && !Array.isArray(value);
      if (unnamed && (closed || named.some(([name]) => folded(name) === folded(key)))) {
        return `${path}/${key.slice(0, 100)} is not allowed`;
      }
      const problem = search(own.length > 0 ? own : others, child, `${path}/${key.slice(0, 100)}`);
      if (problem) return problem;
    }
    return undefined;
  }
  return search([root], input, '');
}
