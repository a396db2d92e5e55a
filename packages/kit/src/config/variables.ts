import { isObject } from '@mcp-exposure/probe';
import type { Secrets } from '../credentials/secrets.js';
import { KeyError, type Problem } from './problems.js';

/** `${NAME}`, `${NAME:-default}`, the editors' `${env:NAME}` and `${input:name}`, and `$${` for a literal `${`. */
const variable = /\$\$\{|\$\{(env:)?([A-Za-z_]\w*|\/)(?::-([^}]*))?\}|\$\{(?:input|command|config):[^}]*\}/g;

/** A shell's, PowerShell's, cmd's or a workflow's way to write a variable. A header would send it as it stands. */
const foreignVariable = /(^|\s)(\$(env:)?[A-Z]+(_[A-Z\d]+)*$|%[A-Z_]+%$|\$\{\{)/;

/** A value with its variables filled in, as far as `problems` allowed. */
export interface Expanded {
  value: unknown;
  problems: Problem[];
}

/**
 * Fills in variables in every string, and tells `secrets` where each value came from.
 *
 * @param builtIn - An editor's own variables, such as `workspaceFolder`.
 */
export function expandVariables(
  root: unknown,
  secrets: Secrets,
  at: readonly PropertyKey[] = [],
  builtIn: ReadonlyMap<string, string> = new Map(),
): Expanded {
  const problems: Problem[] = [];

  function expandText(template: string, path: readonly PropertyKey[]): string {
    if (path.at(-2) === 'headers' && !path.includes('arguments') && foreignVariable.test(template))
      problems.push({ path, cause: 'write a variable as ${NAME}, and set it in the environment' });
    const expanded = template.replace(variable, (match, prefix?: string, name?: string, fallback?: string) => {
      if (match === '$${') return '${';
      if (name === undefined) {
        problems.push({
          path,
          cause: `only an editor can fill in ${match}. Write \${env:NAME}, and set that variable`,
        });
        return '';
      }
      if (!prefix && (builtIn.has(name) || name === '/')) return builtIn.get(name) ?? match;
      const value = process.env[name];
      if (value) secrets.variable(name, value);
      // CI systems expand a missing secret to nothing, so an empty value is as wrong as none.
      else if (fallback === undefined) {
        const cause = `the environment variable ${name} is ${value === '' ? 'empty' : 'not set'}`;
        problems.push({ path, cause, missing: true });
      }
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

  return { value: expand(root, at, []), problems };
}
