import { members, type Reply } from '@mcp-exposure/probe';

const WORD = /[\p{L}\p{N}]+(?:[-_.:@/]+[\p{L}\p{N}]+)*/gu;

/** The words, ids and numbers in some JSON's values. */
export const wordsIn = (json: unknown): Set<string> =>
  new Set(members(json).flatMap(([, value]) => (typeof value === 'object' ? [] : (String(value).match(WORD) ?? []))));

export const resultOf = ({ response }: Reply): unknown => Object(response).result;

/**
 * What is the owner's in its answers: the words that all of them hold, which leaves out live data, and that the
 * stranger neither sent nor gets in its own right.
 */
export function ownersWords([first, ...others]: Reply[], strangers: unknown[]): string[] {
  const also = others.map((reply) => wordsIn(resultOf(reply)));
  const common = wordsIn(strangers);
  const words = first ? [...wordsIn(resultOf(first))] : [];
  return words.filter((word) => !common.has(word) && also.every((set) => set.has(word)));
}
