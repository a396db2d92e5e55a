import { remember } from './collections.js';
import type { Selection, Surface } from './plan.js';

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

const compiled = new WeakMap<readonly string[], (name: string) => boolean>();

/** Whether a selection names an item. */
export function selects(selection: Selection, surface: Surface, name: string): boolean {
  const patterns = selection[surface];
  return patterns !== undefined && remember(compiled, patterns, () => matcher(patterns))(name);
}
