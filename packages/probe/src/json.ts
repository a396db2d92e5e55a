/** A JSON object. Its members come from a server or a user, so none is trusted to have a type. */
export type JsonObject = Record<string, unknown>;

/** Everything that walks an answer recurses, so deeper JSON is refused where it enters. */
export const MAX_DEPTH = 256;

/** Whether a value is a JSON object. */
export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The member at a path, or undefined. */
export function dig(value: unknown, ...path: string[]): unknown {
  let here = value;
  for (const key of path) here = isObject(here) && Object.hasOwn(here, key) ? here[key] : undefined;
  return here;
}

/** The value if it is an array, else no elements. */
export const elements = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

const deeperThan = (value: unknown, depth: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (depth === 0 || Object.values(value).some((member) => deeperThan(member, depth - 1)));

export function parseJson(text: string): { value: unknown } | { fault: 'not-json' | 'too-deep' } {
  try {
    const value: unknown = JSON.parse(text);
    return deeperThan(value, MAX_DEPTH) ? { fault: 'too-deep' } : { value };
  } catch {
    return { fault: 'not-json' };
  }
}

/** Every member at any depth, with its key. JSON inside a string counts as members, since tools answer that way. */
export function members(root: unknown): [key: string, value: unknown][] {
  const found: [string, unknown][] = [['', root]];
  for (const [key, value] of found) {
    if (Array.isArray(value)) for (const element of value) found.push([key, element]);
    else if (isObject(value)) for (const entry of Object.entries(value)) found.push(entry);
  }
  return found.flatMap((entry) => {
    const inner = typeof entry[1] === 'string' && /^\s*[[{]/.test(entry[1]) ? parseJson(entry[1]) : undefined;
    return inner && 'value' in inner ? members(inner.value) : [entry];
  });
}

/** Every string at any depth. */
export const strings = (root: unknown): string[] =>
  members(root).flatMap(([, value]) => (typeof value === 'string' ? [value] : []));
