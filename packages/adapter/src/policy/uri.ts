import { unescape as unescapeUri } from 'node:querystring';

/** The spelling that SDKs resolve: `APP://a/x/../b`, with or without tabs, is `app://a/b`. */
export function normalUri(uri: string): string {
  return URL.canParse(uri) ? new URL(uri).href : uri;
}

/**
 * What a handler may take a URI for, with its normal spelling first. A template decodes its variables, so
 * `doc://%6Fps/a` has to be judged as `doc://ops/a` too, and a query, a fragment or a last slash may well be ignored.
 */
export function spellingsOf(uri: string): string[] {
  const normal = normalUri(uri);
  const bare = normal.replace(/[?#].*/s, '');
  const spellings = [normal, bare, bare.replace(/(?<=[^/:])\/$/, '')].flatMap((spelling) => {
    const decoded = unescapeUri(spelling);
    if (decoded === spelling) return [spelling];
    // The framework decodes, and then the handler may.
    return [spelling, ...[decoded, unescapeUri(decoded)].flatMap((one) => [one, normalUri(one)])];
  });
  return [...new Set(spellings)];
}

/** Whether a spelling has a `..` that resolving it left in, which a handler that joins paths would follow. */
export function climbs(spelling: string): boolean {
  return /^[^?#]*[/\\:]\.\.([/\\?#]|$)/.test(spelling);
}

/** Whether two URIs differ in nothing but percent-encoding. */
export function sameButForEncoding(one: string, other: string): boolean {
  return unescapeUri(one) === unescapeUri(other);
}

/** How much of a pattern or a template is fixed text. Of two that match a name, the one with more says more. */
export function fixedLength(pattern: string): number {
  return pattern.replace(/\*|\{[^{}]*\}/g, '').length;
}
