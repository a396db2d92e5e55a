import { selects } from '../model/patterns.js';
import type { Plan } from '../model/plan.js';
import { type Item, SURFACE_OF } from './model.js';

/** Which calls of an item the kit may send, and why. */
export interface Permit {
  calls: 'valid' | 'invalid' | 'none';
  why: string;
  /** Whether running it changes nothing, so that it may be called freely. */
  harmless: boolean;
}

/** Whether the config accepts an item as not called. */
export const acceptedUntried = (plan: Plan, { kind, name }: Item): boolean =>
  selects(plan.untried, SURFACE_OF[kind], name);

/** Whether a tool is one of the three through which abilities are reached. */
export const isAbilityTool = ({ abilities }: Plan, { kind, name }: Item): boolean =>
  kind === 'tool' && [abilities.discover, abilities.getInfo, abilities.execute].includes(name);

/** The one place that decides what may be called. On a broken server a hidden tool runs, so being hidden is no cover. */
export function permitFor(plan: Plan, item: Item): Permit {
  const valid = (why: string, harmless = false): Permit => ({ calls: 'valid', why, harmless });
  const { kind, name } = item;
  if (item.readOnly) return valid('marked read-only', true);
  if (isAbilityTool(plan, item)) return valid('an ability tool; it runs only abilities that may be called', true);
  if (Object.hasOwn(plan.arguments, name)) return valid('named under arguments');
  if (kind === 'tool' && name === plan.counts?.tool) return valid('named under counts');
  if (kind === 'tool' && name === plan.confirmation?.tool) return valid('named under confirmation');
  if (acceptedUntried(plan, item)) return { calls: 'none', why: 'named under untried', harmless: false };
  if (plan.calls === 'all') return valid('calls: all');
  if (plan.calls === 'invalid') return { calls: 'invalid', why: 'calls: invalid', harmless: false };
  return { calls: 'none', why: 'not marked read-only', harmless: false };
}
