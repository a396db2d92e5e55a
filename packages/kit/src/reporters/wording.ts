export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`;

export const clip = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most)}…` : text);

/** The first few names, and how many are left out. */
export function someOf(names: readonly string[], most = 8): string {
  const shown = names.slice(0, most).map((name) => clip(name, 200));
  const more = names.length - shown.length;
  return shown.join(', ') + (more > 0 ? ` and ${more.toLocaleString('en-US')} more` : '');
}

export const unique = <T>(values: Iterable<T>): T[] => [...new Set(values)];

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T>(values: Iterable<T>, keyOf: (value: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}
