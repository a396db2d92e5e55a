import { TIERS, type Tier } from '../policy/tiers.js';
import type { Changes, Fields } from './store.js';

/** What the policy in the code says. */
export interface Deployment {
  tier: Tier;
  disabled: { has(tool: string): boolean };
}

/** One use of a control. Its name is `tier`, `paused` or `tool:NAME`. */
export interface Choice {
  /** Absent after a reset. */
  value?: string;
  /** What the policy said then. Absent in a record of an earlier release. */
  under?: string;
  /** Grows with each use of this control. */
  at: number;
}

export type Choices = ReadonlyMap<string, Choice>;

export const SWITCH = 'tool:';
const NOTE = 'set:';

export function deployedValue(name: string, { tier, disabled }: Deployment): string {
  if (name === 'tier') return tier;
  return String(name !== 'paused' && !disabled.has(name.slice(SWITCH.length)));
}

/** The lower, the less a value lets callers do. One that makes no sense is the lowest. */
export function openness(name: string, value: string): number {
  if (name === 'tier') return TIERS.indexOf(value as Tier);
  return Number(value === (name === 'paused' ? 'false' : 'true'));
}

/** The owner's choice holds, unless a policy that was deployed after it is stricter than before and than the choice. */
export function valueInForce(name: string, choice: Choice | undefined, deployment: Deployment): string {
  const deployed = deployedValue(name, deployment);
  if (choice?.value === undefined) return deployed;
  const { value, under = deployed } = choice;
  return openness(name, deployed) < Math.min(openness(name, under), openness(name, value)) ? deployed : value;
}

export function decodeChoices(fields: Fields): Map<string, Choice> {
  const choices = new Map<string, Choice>();
  for (const field of Object.keys(fields)) {
    const name = field.startsWith(NOTE) ? field.slice(NOTE.length) : field;
    if (choices.has(name) || !(name === 'tier' || name === 'paused' || name.startsWith(SWITCH))) continue;
    const [at, under] = fields[NOTE + name]?.split(' ') ?? [];
    choices.set(name, { value: fields[name], under, at: Number(at) || 0 });
  }
  return choices;
}

export function encodeNote(name: string, { at, under }: Choice): Changes {
  return { [NOTE + name]: [at, under].filter((part) => part !== undefined).join(' ') };
}

/** The value has a field of its own, which is all that an earlier release reads. */
export function encodeChoice(name: string, choice: Choice): Changes {
  return { [name]: choice.value ?? null, ...encodeNote(name, choice) };
}
