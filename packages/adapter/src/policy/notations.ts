import { TAG } from './patterns.js';

const CHOICE = /[({]([^(){}]*[,|][^(){}]*)[)}]/;

/** The patterns that one would stand for as a regular expression, a shell glob, a route or a list in one string. */
export function inOtherNotations(pattern: string): string[] {
  const plain = pattern
    .replace(/^\^|\$$/g, '')
    .replace(/\.[*+]/g, '*')
    .replace(/\/:(\w+)/g, '/{$1}')
    .replace(/^(?:#|tags?\s*[:=])\s*/i, TAG);
  // The commas of `{?a,b}` are a template's own.
  const choices = /\{[?&]/.test(plain) ? undefined : CHOICE.exec(plain)?.[1];
  const readings = choices?.split(/[,|]/).map((one) => plain.replace(CHOICE, () => one.trim()));
  return (readings ?? plain.split(/\s*[,|]\s*/)).filter((reading) => reading !== '' && reading !== pattern);
}
