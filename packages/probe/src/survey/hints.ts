import { inputSchemaOf } from '../judge/disclosure.js';
import { type Slot, slotOf, spaced } from '../make/slots.js';
import { remember } from '../model/collections.js';
import type { Item } from './model.js';

// Words and shapes only choose which tools are worth a request. What a tool is, its answers decide.

const TOOLS = /\b(tool(set|kit)?s?|operations?|actions?|functions?|capabilit(y|ies)|abilit(y|ies))\b/;
const RUNS = /\b(call|execute|exec|invoke|run|dispatch|proxy|use)\b/;
const LOOKS_UP = /\b(search|find|describe|discover|list|info|schema|help|lookup|catalog|get|inspect)\b/;
const ACTIVATES = /\b(enabl|activat|unlock|load|switch)(e|es|s)?\b/;

/** What a tool's definition suggests that it does with other tools. */
export interface Hints {
  slot?: Slot;
  /** Its name or its argument speaks of tools, and not just its description. */
  named: boolean;
  runs: boolean;
  looksUp: boolean;
  activates: boolean;
}

type Defined = Pick<Item, 'name' | 'definition'>;

function read({ name, definition }: Defined): Hints {
  const slot = slotOf(inputSchemaOf(definition));
  const title = spaced(name);
  const description = String(definition?.description ?? '').toLowerCase();
  const named = TOOLS.test(title) || /^tool/.test(slot?.key ?? '') || slot?.switched === true;
  const described = TOOLS.test(description);
  return {
    slot,
    named,
    runs: slot !== undefined && RUNS.test(title) && (named || (described && slot.carries !== undefined)),
    looksUp: LOOKS_UP.test(title) && (named || described),
    activates: !LOOKS_UP.test(title) && (named || described) && ACTIVATES.test(`${title} ${description}`),
  };
}

const known = new WeakMap<Defined, Hints>();

export const hintsOf = (tool: Defined): Hints => remember(known, tool, () => read(tool));

/** Whether calling an item may change what its connection is listed. */
export const activates = (item: Item): boolean => item.kind === 'tool' && hintsOf(item).activates;
