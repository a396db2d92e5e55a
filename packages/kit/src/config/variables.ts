import { isObject } from '@mcp-exposure/probe';
import type { Secrets } from '../credentials/secrets.js';
import { KeyError, type Problem } from './problems.js';

/** `${NAME}`, `${NAME:-default}`, the editors' `${env:NAME}`, and `$${` for a literal `${`. */
const variable = /\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Fills in environment variables in every string, and tells `secrets` where each value came from. */
export function expandVariables(root: unknown, secrets: Secrets, at: readonly PropertyKey[] = []): unknown {
  const problems: Problem[] = [];

  function expandText(template: string, path: readonly PropertyKey[]): string {
    const expanded = template.replace(variable, (_match, name?: string, fallback?: string) => {
      if (name === undefined) return '${';
      const value = process.env[name];
      if (value) secrets.variable(name, value);
      // CI systems expand a missing secret to nothing, so an empty value is as wrong as none.
      else if (fallback === undefined)
        problems.push({ path, cause: `the environment variable ${name} is ${value === '' ? 'empty' : 'not set'}` });
      return value || (fallback ?? '');
    });
    if (expanded !== template) secrets.written(expanded, template);
    return expanded;
  }

  function expand(value: unknown, path: readonly PropertyKey[], parents: readonly unknown[]): unknown {
    if (typeof value === 'string') return expandText(value, path);
    if (path.length === 1 && path[0] === 'checks') return value;
    if (parents.includes(value)) throw new KeyError([{ path, cause: 'contains itself' }]);
    const child = (item: unknown, key: PropertyKey): unknown => expand(item, [...path, key], [...parents, value]);
    if (Array.isArray(value)) return value.map(child);
    if (value instanceof URL || value instanceof Date) return value.toJSON();
    if (value instanceof Headers) return Object.fromEntries(value);
    if (!isObject(value) || value instanceof RegExp) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, child(item, key)]));
  }

  const result = expand(root, at, []);
  if (problems.length > 0) throw new KeyError(problems);
  return result;
}
