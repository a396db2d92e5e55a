import { unescape as unescapeUri } from 'node:querystring';

/** The spelling that SDKs resolve: `APP://a/x/../b`, with or without tabs, is `app://a/b`. */
export function normalUri(uri: string): string {
  return URL.canParse(uri) ? new URL(uri).href : uri;
}

/**
 * The spellings of a URI that a policy must allow before a template serves it. A template decodes its variables, so
 * `doc://%6Fps/a` has to be judged as `doc://ops/a` too.
 */
export function spellingsOf(uri: string): string[] {
  const normal = normalUri(uri);
  const decoded = unescapeUri(normal);
  return [...new Set([normal, decoded, normalUri(decoded)])];
}
