import type { Item } from './item.js';
import { fillGaps } from './wildcard.js';

export const TAG = 'tag:';

/** Whether any pattern matches an item's name, its alias or, after `tag:`, one of its tags. `owner` is for errors. */
export function compilePatterns(patterns: readonly string[], owner: string): (item: Item) => boolean {
  assertStrings(patterns, owner);
  const tests = patterns.map((pattern): ((item: Item) => boolean) => {
    const byTag = pattern.startsWith(TAG);
    const pieces = pattern.slice(byTag ? TAG.length : 0).split('*');
    const fits = (text?: string): boolean => text !== undefined && fillGaps(pieces, text) !== undefined;
    return byTag ? (item) => item.tags.some(fits) : (item) => fits(item.name) || fits(item.alias);
  });
  return (item) => tests.some((test) => test(item));
}

export function assertStrings(list: unknown, owner: string): void {
  if (!Array.isArray(list) || list.some((one) => typeof one !== 'string')) {
    throw new Error(`${owner} must be an array of strings.`);
  }
}
