import type { Caller, Reply } from '@mcp-exposure/probe';
import type { View } from './views.js';

/** One request in a generated run, and what came of it. */
export interface Event {
  caller: Caller;
  /** For a story: "lists the tools". */
  does: string;
  /** It was sent before the answer to the event ahead of it came. */
  overlaps: boolean;
  reply: Reply;
  /** The views that would show the answer to be another caller's. */
  tells: readonly { other: Caller; view: View }[];
}

/** An answer that belongs to another caller. */
export interface Violation {
  /** The place of the event in the history. */
  at: number;
  other: Caller;
  view: View;
  items: string[];
}

/** Judges a history: every answer must be one that its caller gets alone. It sends nothing. */
export function firstViolation(history: readonly Event[]): Violation | undefined {
  for (const [at, { reply, tells }] of history.entries()) {
    for (const { other, view } of tells) {
      const items = view.borrowed(reply);
      if (items.length > 0) return { at, other, view, items };
    }
  }
  return undefined;
}

/** A history as steps that a person can follow. */
export const storyOf = (history: readonly Event[], { at, other }: Violation): string[] =>
  history.map(({ caller, does, overlaps }, index) => {
    const step = `${overlaps && index > 0 ? 'Before that is answered, ' : ''}${caller.name} ${does}`;
    return index === at ? `${step}, and gets the answer that ${other.name} gets.` : `${step}.`;
  });
