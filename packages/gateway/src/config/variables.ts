import type { Problem } from './problems.js';

/** `${NAME}`, `${NAME:-default}`, `$${` for a literal `${`, and last whatever only looks like a variable. */
const VARIABLE = /\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{/g;

/** Fills in the environment's variables, and adds a problem for each that has no value. */
export function expand(value: unknown, problems: Problem[], path: readonly PropertyKey[] = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => expand(item, problems, [...path, index]));
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, problems, [...path, key])]),
    );
  }
  if (typeof value !== 'string') return value;
  return value.replace(VARIABLE, (match, name?: string, fallback?: string) => {
    if (match === '$${') return '${';
    // CI systems expand a missing secret to nothing, so an empty value is as wrong as none.
    const found = name && (process.env[name] || fallback);
    if (found === undefined) {
      const cause = name
        ? `the environment variable ${name} is not set`
        : 'write a variable as ${NAME}, or $${ for text';
      problems.push({ path, cause });
    }
    return found ?? '';
  });
}
