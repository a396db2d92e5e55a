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

function deeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (depth === 0) return true;
  for (const key in value) if (deeperThan((value as JsonObject)[key], depth - 1)) return true;
  return false;
}

export function parseJson(text: string): { value: unknown } | { fault: 'not-json' | 'too-deep' } {
  try {
    const value: unknown = JSON.parse(text);
    return text.length > MAX_DEPTH * 2 && deeperThan(value, MAX_DEPTH) ? { fault: 'too-deep' } : { value };
  } catch {
    return { fault: 'not-json' };
  }
}

/** The object or array that a string holds as JSON, if it does. */
export function embedded(value: unknown): unknown {
  const parsed = typeof value === 'string' && /^\s*[[{]/.test(value) ? parseJson(value) : undefined;
  return parsed && 'value' in parsed ? parsed.value : undefined;
}

/** Every member at any depth, with its key. JSON inside a string counts as members, since tools answer that way. */
export function members(root: unknown): [key: string, value: unknown][] {
  const found: [string, unknown][] = [['', root]];
  for (const entry of found) {
    entry[1] = embedded(entry[1]) ?? entry[1];
    const [key, value] = entry;
    if (Array.isArray(value)) for (const element of value) found.push([key, element]);
    else if (isObject(value)) for (const member of Object.entries(value)) found.push(member);
  }
  return found;
}

/** Every string at any depth. */
export const strings = (root: unknown): string[] =>
  members(root)
    .map(([, value]) => value)
    .filter((value) => typeof value === 'string');
