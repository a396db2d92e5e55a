import { normalUri } from '../../policy/uri.js';
import { fillGaps } from '../../policy/wildcard.js';

export interface UriTemplate {
  variables: readonly string[];
  /** The decoded variables, if the URI fits. Those of the query may be absent. */
  match(uri: string): Record<string, string> | undefined;
  /** The URI for some values. A variable of the path that has none stays in braces. */
  expand(values: Readonly<Record<string, string>>): string;
}

const EXPRESSION = /\{([^{}]*)\}/;
const QUERY = /\{\?(\w+(?:,\w+)*)\}$/;

/** Throws if the template uses more of RFC 6570 than `{name}`, `{+name}` as the last of those, and a final `{?a,b}`. */
export function parseUriTemplate(template: string): UriTemplate {
  const [path = '', query] = template.split(QUERY);
  const optional = query?.split(',') ?? [];
  const parts = path.split(EXPRESSION);
  const written = parts.filter((_, index) => index % 2 === 0);
  const expressions = parts.filter((_, index) => index % 2 === 1);
  const required = expressions.map((text) => text.replace('+', ''));
  const variables = [...required, ...optional];
  const supported = expressions.every((text, index) =>
    (index === expressions.length - 1 ? /^\+?\w+$/ : /^\w+$/).test(text),
  );
  const stray = query ? /[{}?#]/ : /[{}]/;
  if (variables.length === 0 || !supported || stray.test(written.join('')) || written.slice(1, -1).includes('')) {
    throw new Error(
      'use {name} for each variable, with text between them. The last may be {+name}, and {?a,b} may follow',
    );
  }
  const pieces = normalPieces(written);

  return {
    variables,
    match(uri) {
      const [start = '', search] = query ? uri.split(/\?(.*)/s) : [uri];
      const gaps = fillGaps(pieces, upperEscapes(start));
      const parameters = [...new URLSearchParams(search)];
      const names = parameters.map(([name]) => name);
      if (!gaps || search?.includes('#') || new Set(names).size < names.length) return undefined;
      if (!parameters.every(([name, value]) => optional.includes(name) && !climbs(value))) return undefined;
      const values = gaps.map((gap, index) => [required[index], decode(gap, expressions[index]?.[0] === '+')]);
      return values.every(([, value]) => value !== undefined)
        ? Object.fromEntries([...parameters, ...values])
        : undefined;
    },
    expand(values) {
      const given = new Map(Object.entries(values));
      const search = optional.flatMap((name) =>
        given.has(name) ? [`${name}=${encodeURIComponent(String(given.get(name)))}`] : [],
      );
      const start = path.replace(
        new RegExp(EXPRESSION, 'g'),
        (whole, text: string) => given.get(text.replace('+', '')) ?? whole,
      );
      return search.length > 0 ? `${start}?${search.join('&')}` : start;
    },
  };
}

const upperEscapes = (text: string): string => text.replace(/%[\da-f]{2}/gi, (escaped) => escaped.toUpperCase());

/** URIs are matched in their normal form, where `é` is `%C3%A9`, so the text between the variables needs it too. */
function normalPieces(written: readonly string[]): string[] {
  const marker = 'x0variable0x';
  const whole = written.join(marker);
  const normal = URL.canParse(whole) ? upperEscapes(normalUri(whole)).split(marker) : [];
  // A variable may stand where a URL takes no such text, as for a port.
  if (normal.length !== written.length) return written.map((piece) => piece.replace(/[^!-~]+/g, encodeURIComponent));
  // `https://{+rest}` gains a final slash, which only some of its URIs have.
  return written.at(-1) === '' ? normal.with(-1, '') : normal;
}

/** Handlers join variables into paths, so a value that climbs out of its parent matches nothing. */
function climbs(value: string): boolean {
  return value.split(/[/\\]/).includes('..');
}

function decode(gap: string, spansSegments: boolean): string | undefined {
  if (gap === '' || (spansSegments ? /[?#]/ : /[/?#]/).test(gap)) return undefined;
  try {
    const value = decodeURIComponent(gap);
    return climbs(value) || value.split(/[/\\]/).includes('.') || /^\/|\/\//.test(value) ? undefined : value;
  } catch {
    return undefined;
  }
}
