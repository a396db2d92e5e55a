import type { Plan } from '../model/plan.js';
import type { Login } from '../wire/login.js';
import { findHidden } from './hidden.js';
import { type Catalogue, catalogue } from './items.js';
import type { Caller, Item, Listing, Target } from './model.js';

/** A caller as it is on another connection, or after a search: the same principal, with other tools. */
export const withTools = (caller: Caller, tool: Listing, login?: Login): Caller => ({
  ...caller,
  ...login,
  lists: { ...caller.lists, tool },
});

/** Tools that no plain list holds, and from whom they are hidden. */
export interface FurtherTools {
  items: Item[];
  hidden: Target[];
}

/** Compares such callers with each other, in the tools that only they have. */
export function furtherTools(plan: Plan, known: Catalogue, callers: readonly Caller[]): FurtherTools {
  const found = catalogue(plan, callers);
  for (const [kind, items] of Object.entries(found))
    for (const { name, listers } of items.values())
      if (kind !== 'tool' || listers.length === 0 || known.tool.get(name)?.listers.length) items.delete(name);
  return { items: [...found.tool.values()], hidden: findHidden(plan, callers, found, new Set()) };
}
