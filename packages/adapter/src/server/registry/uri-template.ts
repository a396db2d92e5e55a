import { fillGaps } from '../../policy/wildcard.js';

export interface UriTemplate {
  variables: readonly string[];
  /** The decoded variables, if the URI fits. */
  match(uri: string): Record<string, string> | undefined;
  /** The URI for some values. A variable without one stays in braces. */
  expand(values: Readonly<Record<string, string>>): string;
}

const EXPRESSION = /\{([^{}]*)\}/;

/** Throws if the template uses more of RFC 6570 than `{name}`, and `{+name}` as its last variable. */
export function parseUriTemplate(template: string): UriTemplate {
  const parts = template.split(EXPRESSION);
  const pieces = parts.filter((_, index) => index % 2 === 0);
  const expressions = parts.filter((_, index) => index % 2 === 1);
  const supported = expressions.every((text, index) =>
    (index === expressions.length - 1 ? /^\+?\w+$/ : /^\w+$/).test(text),
  );
  if (expressions.length === 0 || !supported || /[{}]/.test(pieces.join('')) || pieces.slice(1, -1).includes('')) {
    throw new Error('use {name} for each variable, with text between them. Only the last may be {+name}');
  }
  const variables = expressions.map((text) => text.replace('+', ''));

  return {
    variables,
    match(uri) {
      const values = fillGaps(pieces, uri)?.map((gap, index) => decode(gap, expressions[index]?.[0] === '+'));
      if (!values?.every((value) => value !== undefined)) return undefined;
      return Object.fromEntries(variables.map((name, index) => [name, values[index] as string]));
    },
    expand: (values) =>
      template.replace(new RegExp(EXPRESSION, 'g'), (whole, text: string) => values[text.replace('+', '')] ?? whole),
  };
}

/** Handlers join variables into paths, so a value that climbs out of its parent matches nothing. */
function decode(gap: string, spansSegments: boolean): string | undefined {
  if (gap === '' || (spansSegments ? /[?#]/ : /[/?#]/).test(gap)) return undefined;
  try {
    const value = decodeURIComponent(gap);
    const segments = value.split(/[/\\]/);
    const plain = segments.every((segment) => segment !== '..' && segment !== '.') && !/^\/|\/\//.test(value);
    return plain ? value : undefined;
  } catch {
    return undefined;
  }
}
