import { seeded } from '../model/random.js';

// Letters that spell no word, so a decoy is never a real name that nobody lists, nor `constructor`.
const LETTERS = 'qxzjkvw';
const DIGITS = '9876543210';
const WORD = /\p{Lu}?[\p{Ll}\d]+|\p{Lu}+(?!\p{Ll})\d*|[\p{Lo}\p{Lm}]+/gu;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const TRIES = 12;

interface Span {
  start: number;
  end: number;
}

/** What a decoy must respect. */
export interface DecoyRules {
  seed: number;
  /** Names that exist. */
  taken(name: string): boolean;
  /** Whether a candidate stands where the name does, such as under the same templates. */
  fits?(candidate: string): boolean;
}

/** The parts of a name that may change, best first: the last word, so that namespace and parent path stay. */
function spans(name: string): Span[] {
  const blank = (text: string): string => ' '.repeat(text.length);
  const changeable = name
    .replace(/\{[^}]*\}|%[\da-f]{2}/gi, blank)
    .replace(/(?<=\/\/.*[^/ ])\.[a-z\d]{1,5}$/i, blank)
    .replace(/[\da-f]{12,}/gi, (hex) => '0'.repeat(hex.length));
  const words = [...changeable.matchAll(WORD)].map(({ index, 0: word }) => ({
    start: index,
    end: index + word.length,
  }));
  return words.reverse();
}

function alphabetFor(character: string, hex: boolean): string {
  if (/\d/.test(character)) return DIGITS;
  if (/[a-z]/.test(character)) return hex ? 'abcdef' : LETTERS;
  if (/[A-Z]/.test(character)) return hex ? 'ABCDEF' : LETTERS.toUpperCase();
  // Another script: neighbours of the same kind and byte length.
  const kind = [/\p{Ll}/u, /\p{Lu}/u, /\p{L}/u].find((pattern) => pattern.test(character)) ?? /\p{L}/u;
  const near = Array.from({ length: 16 }, (_, low) =>
    String.fromCodePoint(((character.codePointAt(0) ?? 0) & ~15) + low),
  );
  return near.filter((other) => kind.test(other)).join('');
}

function vary(name: string, { start, end }: Span, noise: Buffer, turn: number): string {
  const word = name.slice(start, end);
  const hex = /^[\da-f]+$/i.test(word) && (UUID.test(name) || (word.length >= 6 && /\d/.test(word)));
  const changed = [...word].map((character, index) => {
    const leading = index === 0 && /^[1-9]/.test(word);
    const choices = [...alphabetFor(character, hex)].filter(
      (other) => other !== character && !(leading && other === '0'),
    );
    // A number starts high, away from the ids that other tenants hold and that a live server hands out next.
    const place = leading ? turn % 2 : (noise[index % noise.length] ?? 0) + turn;
    return choices[place % choices.length] ?? character;
  });
  return name.slice(0, start) + changed.join('') + name.slice(end);
}

/**
 * Names that were never registered, shaped like `name`: the same length, character classes and namespace.
 * Neighbours in the list differ in every changed character, so an echo of any part of them shows as volatile.
 * With `near`, only one character changes.
 */
export function decoysFor(name: string, count: number, rules: DecoyRules, near = false): string[] {
  const noise = seeded(rules.seed, name);
  const free = (candidate: string): boolean => candidate !== name && !rules.taken(candidate);
  const candidates = (from: string, span: Span, keep: (candidate: string) => boolean): string[] => {
    const found = new Set<string>();
    for (let turn = 0; turn < TRIES && found.size < count; turn++) {
      const candidate = vary(from, span, noise, turn);
      if (keep(candidate)) found.add(candidate);
    }
    return [...found];
  };
  const fitting = (candidate: string): boolean => free(candidate) && (rules.fits?.(candidate) ?? true);
  const all = spans(name).map((span) => (near ? { ...span, start: span.end - 1 } : span));
  for (const span of all) {
    // Where short ids are all in use, a longer one keeps the parent path.
    const longer = `${name.slice(0, span.end)}${/\d/.test(name[span.end - 1] ?? '') ? '000' : 'qqq'}${name.slice(span.end)}`;
    for (const found of [
      () => candidates(name, span, fitting),
      () => candidates(longer, { ...span, end: span.end + 3 }, fitting),
    ]) {
      const decoys = found();
      if (decoys.length >= Math.min(count, 2)) return decoys;
    }
  }
  const [last] = all;
  const anywhere = last ? candidates(name, last, free) : [];
  return anywhere.length > 0 ? anywhere : candidates(`${name}qqq`, { start: name.length, end: name.length + 3 }, free);
}
