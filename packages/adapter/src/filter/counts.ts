import { within } from '../deadline.js';
import type { Caller } from './caller.js';
import { decide, GATES, type Gate, type GateName } from './gates.js';

/** Each is counted once: as visible, or under the first gate that withholds it. */
export type Counts = Record<'visible' | 'total' | GateName, number>;

export function tally(gates: readonly (Gate | undefined)[], { policy }: Caller): Counts {
  const counted = policy.conceals ? gates.filter((gate) => gate === undefined) : gates;
  const counts = { visible: 0, total: counted.length } as Counts;
  for (const gate of GATES) counts[gate.name] = 0;
  for (const gate of counted) counts[gate?.name ?? 'visible'] += 1;
  return counts;
}

export async function countTools(caller: Caller): Promise<Counts> {
  const items = (await caller.catalog.entries('tool')).flatMap(({ item, shut }) => (shut ? [] : [item]));
  return tally(await decide(items, caller), caller);
}

const PAUSED = 'This server is paused: its tools are listed, but every call is refused until its owner resumes it.';

/** The pause warning, then the server's own text, then a sentence for each gate that withholds anything. */
export async function instructionsFor(own: unknown, caller: Caller, waitMs: number): Promise<string | undefined> {
  // A server may be unable to list before its handshake is over, and the handshake matters more than the counts.
  const listed = (): Promise<boolean> => within(waitMs, caller.catalog.entries('tool')).then(Boolean, () => false);
  const counts = !caller.policy.conceals && (await listed()) ? await countTools(caller) : tally([], caller);
  const sentences = GATES.filter(({ name }) => counts[name] > 0).map(({ name, sentence: { one, many, fix } }) =>
    counts[name] === 1 ? `1 tool ${one}: ${fix}.` : `${counts[name]} tools ${many}: ${fix}.`,
  );
  return [caller.settings.paused && PAUSED, own, sentences.join(' ')].filter(Boolean).join('\n\n') || undefined;
}
