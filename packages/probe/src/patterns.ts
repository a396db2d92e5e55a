/** Text as a regular expression that matches only itself. */
export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A test for names. `*` matches any run of characters. */
export function matcher(patterns: readonly string[] = []): (name: string) => boolean {
  const exact = new Set(patterns);
  const wild = patterns
    .filter((pattern) => pattern.includes('*'))
    .map((pattern) => new RegExp(`^${pattern.split('*').map(literal).join('.*')}$`, 's'));
  return (name) => exact.has(name) || wild.some((pattern) => pattern.test(name));
}
