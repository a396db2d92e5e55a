/**
 * Fits text to fixed pieces with a gap between each two, and returns what filled the gaps.
 * It takes linear time, where a regular expression would backtrack on a caller's URI.
 */
export function fillGaps(pieces: readonly string[], text: string): string[] | undefined {
  const first = pieces[0] ?? '';
  if (pieces.length === 1) return text === first ? [] : undefined;
  const last = pieces.at(-1) ?? '';
  if (!text.startsWith(first) || !text.endsWith(last)) return undefined;

  const gaps: string[] = [];
  let from = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const at = text.indexOf(piece, from);
    if (at < 0) return undefined;
    gaps.push(text.slice(from, at));
    from = at + piece.length;
  }
  const end = text.length - last.length;
  return from <= end ? [...gaps, text.slice(from, end)] : undefined;
}
