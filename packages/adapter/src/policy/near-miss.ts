/** Without letter case, surrounding space, the choice of separator, or the names of a template's variables. */
function fold(text: string): string {
  return text
    .trim()
    .replace(/\{[^{}]*\}/g, '{}')
    .replace(/(?<=[a-z])(?=[A-Z])|[-_./ ]+/g, '_')
    .toLowerCase();
}

/** `export_v1` and `export_v2`, or `doc://a` and `doc://b`, are two names and no typo. */
function withoutSerials(text: string): string {
  return text.replace(/\d+|(?<![a-z])[a-z](?![a-z])/gi, '#');
}

function sorted(text: string): string {
  return [...text].sort().join('');
}

/** Tells the names that a pattern would match but for another case or separator, or, unless `exactly`, for a typo. */
export function nearlyMatches(pattern: string): (name: string, exactly?: boolean) => boolean {
  const folded = fold(pattern);
  const family = withoutSerials(pattern);
  const wild = pattern.includes('*');
  // A scheme is common to many URIs, so it makes none of them more distinct.
  const letters = folded.replace(/^[^*]*:|[*_]/g, '').length;

  function typosFor(name: string, text: string): number {
    // Names that differ only at the start are mostly other words, as `set_` and `get_` are.
    const otherWord = folded[0] !== '*' && folded[0] !== text[0] && folded[1] === text[1];
    // A short word is one edit from many others, so only a swap counts.
    const short = letters < 4 && (letters < 3 || sorted(folded) !== sorted(text));
    return short || otherWord || withoutSerials(name) === family ? 0 : 1;
  }

  return (name, exactly) => {
    const text = fold(name);
    if (!wild && text.replaceAll('_', '') === folded.replaceAll('_', '')) return true;
    return withinEdits(folded, text, exactly ? 0 : typosFor(name, text));
  };
}

/** Damerau-Levenshtein distance, in which a `*` of the pattern takes any run of characters for free. */
function withinEdits(pattern: string, text: string, limit: number): boolean {
  let before: number[] = [];
  let row = Array.from({ length: text.length + 1 }, (_, index) => index);
  const cell = (cells: number[], index: number): number => cells[index] ?? Number.POSITIVE_INFINITY;

  for (let at = 0; at < pattern.length; at++) {
    const wild = pattern[at] === '*';
    // `debug_*` is about a word, and was not meant for `debugger`.
    const edit = pattern[at] === '_' && (pattern[at + 1] === '*' || pattern[at - 1] === '*') ? limit + 1 : 1;
    const next: number[] = [];
    for (let end = 0; end <= text.length; end++) {
      const replaced = cell(row, end - 1) + (pattern[at] === text[end - 1] ? 0 : edit);
      const swapped = pattern[at] === text[end - 2] && pattern[at - 1] === text[end - 1];
      next[end] = wild
        ? Math.min(cell(row, end), cell(next, end - 1))
        : Math.min(
            cell(row, end) + edit,
            cell(next, end - 1) + 1,
            replaced,
            swapped ? cell(before, end - 2) + 1 : replaced,
          );
    }
    if (next.every((edits) => edits > limit)) return false;
    [before, row] = [row, next];
  }
  return cell(row, text.length) <= limit;
}
