import { isObject } from '../model/json.js';
import { literal } from '../model/patterns.js';

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;

interface Variable {
  name: string;
  explode: boolean;
  /** The most characters of its value that are used. */
  prefix?: number;
}

const variablesIn = (list: string): Variable[] =>
  list.split(',').map((spec) => {
    const prefix = /:(\d+)/.exec(spec)?.[1];
    return {
      name: spec.replace(/[*:].*/, '').trim(),
      explode: spec.includes('*'),
      prefix: Number(prefix) || undefined,
    };
  });

/** The variables of an RFC 6570 template. */
export const variablesOf = (template: string): string[] =>
  [...template.matchAll(EXPRESSION)].flatMap((match) => variablesIn(match[2] ?? '').map(({ name }) => name));

const isNamed = (operator: string): boolean => /[?&;]/.test(operator);
const jointOf = (operator: string): string => (operator === '?' ? '&' : /[./;&]/.test(operator) ? operator : ',');

function encode(value: unknown, operator: string): string {
  const unsafe = /[+#]/.test(operator) ? /%(?![\da-f]{2})|[^\w.~:/?#[\]@!$&'()*+,;=%-]/giu : /[^\w.~-]/gu;
  const escaped = (character: string): string =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
  return String(value).replace(unsafe, escaped);
}

function partsOf({ name, explode, prefix }: Variable, value: unknown, operator: string): string[] {
  const pair = (key: string, text: string): string => (text === '' && operator === ';' ? key : `${key}=${text}`);
  const part = (text: string): string => (isNamed(operator) ? pair(name, text) : text);
  if (value === null) return [];
  if (typeof value !== 'object') return [part(encode([...String(value)].slice(0, prefix).join(''), operator))];
  const rows = (isObject(value) ? Object.entries(value) : Object.values(value).map((member) => [member])).map((row) =>
    row.map((cell) => encode(cell, operator)),
  );
  if (explode) return rows.map(([first = '', second]) => (second === undefined ? part(first) : pair(first, second)));
  return rows.length > 0 ? [part(rows.join())] : [];
}

/** A URI made from a template. A variable without a value is `1`, and one that is `null` is left out. */
export function expand(template: string, values: Record<string, unknown>): string {
  const uri = template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const parts = variablesIn(list).flatMap((variable) => {
      const given = Object.hasOwn(values, variable.name) ? values[variable.name] : undefined;
      return partsOf(variable, given === undefined ? 1 : given, operator);
    });
    return parts.length > 0 ? operator.replace('+', '') + parts.join(jointOf(operator)) : '';
  });
  // With nothing for `{?a}`, a later `{&b}` has to open the query.
  return template.includes('{?') && !uri.includes('?') ? uri.replace('&', '?') : uri;
}

/** These values, with `null` for each query variable that has none. */
export function withoutQuery(template: string, values: Record<string, unknown>): Record<string, unknown> {
  const named = [...template.matchAll(EXPRESSION)].filter(([, operator = '']) => isNamed(operator));
  const absent = named.flatMap(([expression]) => variablesOf(expression)).map((name) => [name, null]);
  return { ...Object.fromEntries(absent), ...values };
}

/** The URIs to try for a template. Some servers need every query variable, and others reject a made-up value. */
export const expansionsOf = (template: string, values: Record<string, unknown>): string[] => [
  ...new Set([expand(template, values), expand(template, withoutQuery(template, values))]),
];

function patternFor(expression: string): string {
  const [, operator = '', list = ''] = /^\{([+#./;?&]?)(.*)\}$/s.exec(expression) ?? [];
  const variables = variablesIn(list);
  const explode = variables.some((variable) => variable.explode);
  if (operator === '+' || (operator === '' && explode)) return '.+';
  if (operator === '') return '[^/]+';
  if (operator === '/' && !explode) return `(?:/[^/]*){0,${variables.length}}`;
  return `(?:${operator === '&' ? '[?&]' : literal(operator)}${/[.;]/.test(operator) ? '[^/]' : '.'}*)?`;
}

/** A test for the URIs that a template covers. */
export function coveredBy(template: string): (uri: string) => boolean {
  const pieces = template.split(/(\{[^}]*\})/).map((piece, index) => (index % 2 ? patternFor(piece) : literal(piece)));
  // Neighbouring variables would make the expression backtrack without bound.
  const source = pieces.join('').replace(/(?:\[\^\/\]\+|\.\+){2,}/g, '.+');
  const pattern = new RegExp(`^${source}$`, 's');
  return (uri) => pattern.test(uri);
}
