import type { Awaitable } from '../deadline.js';
import { askEach } from './consult.js';
import type { Item } from './item.js';
import { assertKeys } from './keys.js';
import { compilePatterns } from './patterns.js';
import type { ClientHint, Principal } from './principal.js';

/** Who is asking. */
export interface VisibilityContext {
  readonly serverId: string;
  readonly principal: Principal;
  /** A hint only: it protects nothing. */
  readonly client?: ClientHint;
}

/** Shows an item by returning `true`. Any other value hides it. If it throws or hangs, the request gets a 503. */
export type VisibilityFunction = (item: Item, context: VisibilityContext) => Awaitable<boolean>;

/** The same for many items at once: one boolean for each, in their order. */
export type ListVisibilityFunction = (
  items: readonly Item[],
  context: VisibilityContext,
) => Awaitable<readonly boolean[]>;

/** Which items of one surface callers see: patterns, or one of the two functions. */
export interface Visibility {
  /** If not empty, hides all that it does not match. `*` is any run of characters; `tag:` matches a tag. */
  allow?: readonly string[];
  /** Hides what it matches, whatever `allow` says. */
  deny?: readonly string[];
  /** Decides for each caller. */
  visible?: VisibilityFunction;
  /** Decides for each caller, and is asked once for a whole list. */
  visibleAll?: ListVisibilityFunction;
}

/** A surface's rules, as one function. */
export interface CompiledVisibility {
  shows: ListVisibilityFunction;
  /** Whether it runs the user's code, which may be slow or down. */
  custom: boolean;
}

/** `owner` names the rules in errors. */
export function compileVisibility(rules: Visibility | undefined = {}, owner: string): CompiledVisibility {
  assertKeys(rules, ['allow', 'deny', 'visible', 'visibleAll'], owner);
  const { allow, deny } = rules;
  const [key, rival] = (['visible', 'visibleAll'] as const).filter((name) => name in rules);
  if (key) {
    const other = allow || deny ? 'patterns' : rival && `"${rival}"`;
    if (other) throw new Error(`${owner} has both ${other} and a "${key}" function. Use one or the other.`);
    if (typeof rules[key] !== 'function') throw new Error(`${owner}: "${key}" must be a function.`);
    const { visible, visibleAll } = rules as Required<Visibility>;
    const each: ListVisibilityFunction = (items, context) =>
      askEach(items, (item) => visible(item, context)) as Awaitable<boolean[]>;
    // Answers are matched to items by position, so a function must not reorder what it is given.
    const all: ListVisibilityFunction = (items, context) => visibleAll(Object.freeze([...items]), context);
    return { custom: true, shows: key === 'visible' ? each : all };
  }
  const [blank] = allow || deny ? [] : Object.keys(rules);
  if (blank)
    throw new Error(`${owner}: "${blank}" is not a list, so nothing would be hidden. Give one, or leave it out.`);
  const allowed = compilePatterns(allow ?? [], `${owner}: "allow"`);
  const denied = compilePatterns(deny ?? [], `${owner}: "deny"`);
  const allowsAll = !allow?.length;

  // Patterns do not depend on the caller, so each item is matched once.
  const verdicts = new WeakMap<Item, boolean>();
  function shows(item: Item): boolean {
    let verdict = verdicts.get(item);
    if (verdict === undefined) {
      verdict = !denied(item) && (allowsAll || allowed(item));
      verdicts.set(item, verdict);
    }
    return verdict;
  }
  return { custom: false, shows: (items) => items.map(allowsAll && !deny?.length ? () => true : shows) };
}
