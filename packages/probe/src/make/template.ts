import { literal } from '../model/patterns.js';

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;

const namesIn = (list: string): string[] => list.split(',').map((name) => name.replace(/[*:].*/, '').trim());

/** The variables of an RFC 6570 template. */
export const variablesOf = (template: string): string[] =>
  [...template.matchAll(EXPRESSION)].flatMap((match) => namesIn(match[2] ?? ''));

/** A URI made from a template. A variable without a value is left out of a query, and is `1` elsewhere. */
export function expand(template: string, values: Record<string, unknown>): string {
  return template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const named = operator !== '' && '?&;'.includes(operator);
    const encode = operator === '+' || operator === '#' ? encodeURI : encodeURIComponent;
    const parts = namesIn(list)
      .filter((name) => !named || Object.hasOwn(values, name))
      .map((name) => `${named ? `${name}=` : ''}${encode(String(Object.hasOwn(values, name) ? values[name] : 1))}`);
    const joint = operator === '?' ? '&' : operator !== '' && './;&'.includes(operator) ? operator : ',';
    return parts.length > 0 ? operator.replace('+', '') + parts.join(joint) : '';
  });
}

/** A test for the URIs that a template covers. */
export function coveredBy(template: string): (uri: string) => boolean {
  const pieces = template.split(/(\{[^}]*\})/).map((piece, index) => {
    if (index % 2 === 0) return literal(piece);
    if (/^\{\+|^\{\w.*\*\}$/.test(piece)) return '.+';
    return /^\{[#./;?&]/.test(piece) ? `(?:${piece[1] === '&' ? '[?&]' : literal(piece[1] ?? '')}.*)?` : '[^/]+';
  });
  // Neighbouring variables would make the expression backtrack without bound.
  const source = pieces.join('').replace(/(?:\[\^\/\]\+|\.\+){2,}/g, '.+');
  const pattern = new RegExp(`^${source}$`, 's');
  return (uri) => pattern.test(uri);
}
