import { styleText } from 'node:util';
import type { Status } from '@mcp-exposure/probe';
import { printable } from './printable.js';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'magenta' | 'cyan';
/** Text stays apart from its style until `print`, the one place that makes it safe for a terminal. */
export type Span = string | [Style, string];
export type Row = Span[];

export const COLORS: Record<Status, Style> = {
  fail: 'red',
  inconclusive: 'magenta',
  warn: 'yellow',
  pass: 'green',
  skipped: 'dim',
};

/** Blocks of rows, with an empty line between them. */
export function print(blocks: Row[][], color?: boolean): string {
  const paint = (span: Span): string => {
    if (typeof span === 'string') return printable(span);
    return color ? styleText(span[0], printable(span[1]), { validateStream: false }) : printable(span[1]);
  };
  return blocks
    .filter((rows) => rows.length > 0)
    .map((rows) => rows.map((row) => row.map(paint).join('')).join('\n'))
    .join('\n\n');
}

export const badge = (status: Status): Span => [COLORS[status], status.toUpperCase()];

export const field = (label: string, ...spans: Span[]): Row => [['dim', `  ${label.padEnd(9)}`], ...spans];

export const labelOnce = (label: string, texts: string[]): Row[] =>
  texts.map((text, at) => field(at ? '' : label, text));
