import { printable } from './printable.js';

/** HTML or XML that is already escaped. */
export interface Markup {
  source: string;
}

type Content = string | number | false | undefined | Markup | Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

function sourceOf(content: Content): string {
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  if (typeof content === 'object') return content.source;
  if (content === false || content === undefined) return '';
  return printable(String(content)).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

/** A template in which every value is text unless it is itself `Markup`, so that escaping cannot be forgotten. */
export const markup = (literals: TemplateStringsArray, ...values: Content[]): Markup => ({
  source: String.raw({ raw: literals }, ...values.map(sourceOf)),
});

/** Keeps the line breaks between `lines`; one inside a line is spelled out like any control character. */
export const multiline = (lines: Content[]): Markup => ({ source: lines.map(sourceOf).join('\n') });
