import type { Writers } from '@mcp-exposure/probe';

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

export const INVALID_CALLS =
  'Each call lacks a required argument, so a tool can only run if its gate and its validation are both missing.';

export function validation({ validates }: Writers): string {
  if (validates === undefined) return 'Whether this server validates was not seen: no read-only tool could show it.';
  return validates
    ? 'This server was seen to validate: a read-only tool refused such a call.'
    : 'This server was not seen to validate: a read-only tool accepted such a call.';
}
