import type { Caller } from '../policy/policy.js';
import type { Item } from '../policy/visibility.js';
import { decide, decideAll, GATES, type GateName } from './gates.js';

/** Each tool is counted once: as visible, or under the first gate that withholds it. */
export type ToolCounts = Record<'visible' | 'total' | GateName, number>;

export async function countTools(tools: readonly { item: Item }[], caller: Caller): Promise<ToolCounts> {
  const verdicts = await decideAll(tools, ({ item }) => decide(item, caller));
  const counted = caller.policy.conceals ? verdicts.filter((gate) => gate === undefined) : verdicts;
  const counts = { visible: 0, total: counted.length } as ToolCounts;
  for (const gate of GATES) counts[gate.name] = 0;
  for (const gate of counted) counts[gate?.name ?? 'visible'] += 1;
  return counts;
}

const PAUSED = 'This server is paused: its tools are listed, but every call is refused until its owner resumes it.';

/** The pause warning, then the server's own text, then a sentence for each gate that withholds anything. */
export function instructionsFor(own: string | undefined, counts: ToolCounts, paused: boolean): string | undefined {
  const sentences = GATES.filter(({ name }) => counts[name] > 0).map(({ name, sentence: { one, many, fix } }) =>
    counts[name] === 1 ? `1 tool ${one}: ${fix}.` : `${counts[name]} tools ${many}: ${fix}.`,
  );
  return [paused && PAUSED, own, sentences.join(' ')].filter(Boolean).join('\n\n') || undefined;
}
