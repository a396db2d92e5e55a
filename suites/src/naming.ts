import { type Caller, isDistinctive, KINDS, literal, SURFACE_OF, type Survey, wordsOf } from '@mcp-exposure/probe';

/** Finds hidden names in text. */
export interface Namer {
  /** Those that stand in the text as a word, whether or not they are ordinary words. */
  all(text: string): string[];
  /** Those that the text clearly uses as names. */
  meant(text: string): string[];
}

/** A finder for the names hidden from a caller. A name that it also sees on another surface gives nothing away. */
export function namerFor(survey: Survey, caller: Caller): Namer {
  const visible = (name: string): boolean => KINDS.some((kind) => caller.lists[kind].items.has(name));
  const secret = KINDS.filter((kind) => survey.plan.disclosure[SURFACE_OF[kind]] !== 'challenge');
  const names = new Set(
    secret.flatMap((kind) => [...survey.hiddenFrom(caller, kind)]).filter((name) => !visible(name)),
  );
  const spaced = [...names].filter((name) => !wordsOf(name).has(name));
  const all = (text: string): string[] => [
    ...[...wordsOf(text)].filter((word) => names.has(word)),
    ...spaced.filter((name) => text.includes(name)),
  ];
  const marked = (text: string, name: string): boolean =>
    new RegExp(`\`${literal(name)}\`|\\b(the|use|call) ["'“]?${literal(name)}["'”]? (tool|prompt|ability)\\b`).test(
      text,
    );
  return { all, meant: (text) => all(text).filter((name) => isDistinctive(name) || marked(text, name)) };
}
