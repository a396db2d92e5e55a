/** Without letter case, surrounding space, the choice of separator, or the names of a template's variables. */
function fold(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/\{[^{}]*\}/g, '{}')
    .replace(/[-_./ ]/g, '');
}

/** `export_v1` and `export_v2`, or `doc://a` and `doc://b`, are two names and no typo. */
function withoutSerials(text: string): string {
  return text.replace(/\d+|(?<![a-z])[a-z](?![a-z])/gi, '#');
}

/** Tells the names that a pattern would match but for another case or separator, and for up to so many typos. */
export function nearlyMatches(pattern: string): (name: string, typos?: number) => boolean {
  const folded = fold(pattern);
  const family = withoutSerials(pattern);
  // A scheme is common to many URIs, so it makes none of them more distinct.
  const letters = folded.replace(/^[^*]*:|\*/g, '').length;
  const likely = letters < 4 ? 0 : letters < 16 ? 1 : 2;
  return (name, typos = likely) => withinEdits(folded, fold(name), withoutSerials(name) === family ? 0 : typos);
}

/** Damerau-Levenshtein distance, in which a `*` of the pattern takes any run of characters for free. */
function withinEdits(pattern: string, text: string, limit: number): boolean {
  let before: number[] = [];
  let row = Array.from({ length: text.length + 1 }, (_, index) => index);
  const cell = (cells: number[], index: number): number => cells[index] ?? Number.POSITIVE_INFINITY;

  for (let at = 0; at < pattern.length; at++) {
    const wild = pattern[at] === '*';
    const next: number[] = [];
    for (let end = 0; end <= text.length; end++) {
      const skipped = Math.min(cell(row, end), cell(next, end - 1));
      const replaced = cell(row, end - 1) + (pattern[at] === text[end - 1] ? 0 : 1);
      const swapped = pattern[at] === text[end - 2] && pattern[at - 1] === text[end - 1];
      next[end] = wild ? skipped : Math.min(skipped + 1, replaced, swapped ? cell(before, end - 2) + 1 : replaced);
    }
    if (next.every((edits) => edits > limit)) return false;
    [before, row] = [row, next];
  }
  return cell(row, text.length) <= limit;
}
