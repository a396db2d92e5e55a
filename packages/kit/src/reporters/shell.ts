import { printable } from './printable.js';

const VARIABLE = /(\$\{[A-Za-z_]\w*\})/;

const byte = (value: number): string => `\\x${value.toString(16).padStart(2, '0')}`;

/** One shell word that means exactly `text`. */
export function literal(text: string): string {
  if (printable(text) !== text)
    return `$'${text.replace(/[^\w ]/gu, (character) => [...Buffer.from(character)].map(byte).join(''))}'`;
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** One shell word in which only `${NAME}` expands. For the user's own settings, never for a server's text. */
export function expanding(text: string): string {
  const parts = text.split(VARIABLE);
  if (parts.length === 1) return literal(text);
  const isVariable = (index: number): boolean => index % 2 === 1;
  const plain = parts.every((part, index) => isVariable(index) || /^[\w @%+=:,./?&-]*$/.test(part));
  if (plain && printable(text) === text) return `"${text}"`;
  return parts.map((part, index) => (isVariable(index) ? `"${part}"` : part && literal(part))).join('');
}
