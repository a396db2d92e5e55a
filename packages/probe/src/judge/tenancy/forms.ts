/** What a piece of text looks like. A `link` is on the web, and a `code` mixes digits with other characters. */
export type Form =
  'link' | 'uri' | 'uuid' | 'email' | 'time' | 'integer' | 'number' | 'phrase' | 'code' | 'slug' | 'word';

const FORMS: [Form, RegExp][] = [
  ['link', /\b(https?|s?ftps?|wss?):\/\/|\bwww\.|^\/\/\w/i],
  ['uri', /^([a-z][\w+.-]*:\/\/|urn:)\S+$/i],
  ['uuid', /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i],
  ['email', /^[^\s@]+@[^\s@]+$/],
  ['time', /^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d)[\d\s:.+TZ-]*$/],
  ['integer', /^\d+$/],
  // A telephone number, or a message's timestamp that serves as its id.
  ['code', /^\+\d{8,}$|^\d{9,}\.\d{6}$/],
  ['number', /^[-+]?[\d.,]+%?$/],
  // Scripts without spaces say as much in a few characters.
  ['phrase', /\s|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{4}/u],
  ['code', /\d/],
  ['slug', /\p{L}[-_./:]+\p{L}/u],
];

export const formOf = (text: string): Form => FORMS.find(([, pattern]) => pattern.test(text))?.[0] ?? 'word';

/** The form, with what ids of one type have in common: `INV-` of `INV-1001`, or a URI without its ids. */
export function patternOf(text: string): string {
  const form = formOf(text);
  if (form === 'uri') return text.replace(/[^/:]*\d[^/]*|[^/:]*$/g, '');
  return form === 'code' ? `code ${/^\p{L}+(?=[-_:/]|\d+$)/u.exec(text)?.[0] ?? ''}` : form;
}

/** Whether text is an id by its looks alone. */
export const looksLikeId = (text: string): boolean => ['uri', 'uuid', 'email', 'code'].includes(formOf(text));

/** Whether two callers are unlikely to be told this text by chance. */
export function isTelling(text: string): boolean {
  const form = formOf(text);
  return form !== 'word' && form !== 'number' && text.length >= (form === 'integer' ? 6 : 4);
}

/** Whether two tenants could not each have an object with this id. */
export const isUnique = (text: string): boolean =>
  formOf(text) === 'uuid' || (looksLikeId(text) && /(\d[a-z]+){3}/i.test(text)) || /\d{9}/.test(text);

/** Text as it is compared: servers change its case, spacing and composition. */
export const fold = (text: string): string =>
  (/[^ -~]| {2}/.test(text) ? text.normalize('NFC').replace(/\s+/g, ' ') : text).toLowerCase().trim();

const JOINS = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]/u;

/** Whether folded text holds a folded value whole: `inv-10010` does not hold `inv-1001`. */
export function holds(text: string, value: string): boolean {
  const joined = (a = '', b = ''): boolean => JOINS.test(a) && JOINS.test(b);
  for (let at = value ? text.indexOf(value) : -1; at >= 0; at = text.indexOf(value, at + 1)) {
    if (!joined(text[at - 1], value[0]) && !joined(value.at(-1), text[at + value.length])) return true;
  }
  return false;
}
