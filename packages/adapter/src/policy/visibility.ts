import type { Awaitable } from '../deadline.js';
import type { ClientHint, Principal } from './principal.js';
import type { Tier } from './tiers.js';
import { fillGaps } from './wildcard.js';

/** What a policy knows about a tool, prompt, resource or template. */
export interface Item {
  readonly kind: 'tool' | 'prompt' | 'resource' | 'template';
  /** What callers ask for: a name, a URI or a URI template. */
  readonly name: string;
  /** A second name that patterns match: a tool's ability name, or the template that serves a URI. */
  readonly alias?: string;
  readonly tags: readonly string[];
  readonly tier: Tier;
  readonly capability?: string;
}

/** Who is asking. */
export interface VisibilityContext {
  readonly serverId: string;
  readonly principal: Principal;
  /** A hint only: it protects nothing. */
  readonly client?: ClientHint;
}

/** Shows an item by returning `true`. Anything else hides it, as does throwing or hanging. */
export type VisibilityFunction = (item: Item, context: VisibilityContext) => Awaitable<boolean>;

/** Which items of one surface callers see: patterns, or a function, never both. */
export interface Visibility {
  /** If not empty, hides all that it does not match. `*` is any run of characters; `tag:` matches a tag. */
  allow?: readonly string[];
  /** Hides what it matches, whatever `allow` says. */
  deny?: readonly string[];
  /** Decides for each caller. */
  visible?: VisibilityFunction;
}

const TAG = 'tag:';

/** Compiles a surface's rules into one function. `owner` names them in errors. */
export function compileVisibility(rules: Visibility | undefined, owner: string): VisibilityFunction {
  if (rules === undefined) return () => true;
  assertKeys(rules, ['allow', 'deny', 'visible'], owner);
  const { allow, deny, visible } = rules;
  if ('visible' in rules) {
    if (allow || deny) throw new Error(`${owner} has both patterns and a "visible" function. Use one or the other.`);
    if (typeof visible !== 'function') throw new Error(`${owner}: "visible" must be a function.`);
    return visible;
  }
  const allowed = compilePatterns(allow ?? [], `${owner}: "allow"`);
  const denied = compilePatterns(deny ?? [], `${owner}: "deny"`);
  const allowsAll = !allow?.length;

  // Patterns do not depend on the caller, so each item is matched once.
  const verdicts = new WeakMap<Item, boolean>();
  return (item) => {
    let verdict = verdicts.get(item);
    if (verdict === undefined) {
      verdict = !denied(item) && (allowsAll || allowed(item));
      verdicts.set(item, verdict);
    }
    return verdict;
  };
}

function compilePatterns(patterns: readonly string[], owner: string): (item: Item) => boolean {
  if (!Array.isArray(patterns) || patterns.some((pattern) => typeof pattern !== 'string')) {
    throw new Error(`${owner} must be an array of strings.`);
  }
  const tests = patterns.map((pattern: string): ((item: Item) => boolean) => {
    const byTag = pattern.startsWith(TAG);
    const pieces = pattern.slice(byTag ? TAG.length : 0).split('*');
    const fits = (text?: string): boolean => text !== undefined && fillGaps(pieces, text) !== undefined;
    return byTag ? (item) => item.tags.some(fits) : (item) => fits(item.name) || fits(item.alias);
  });
  return (item) => tests.some((test) => test(item));
}

/** A misspelt rule would otherwise be ignored, and show what it was meant to hide. */
export function assertKeys(value: object, known: readonly string[], owner: string): void {
  if (typeof value !== 'object' || value === null) {
    throw new Error(`${owner} must be an object with some of: ${known.join(', ')}.`);
  }
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new Error(`${owner} has the unknown key "${unknown}". Use: ${known.join(', ')}.`);
}
