import { formOf, looksLikeId } from './forms.js';
import { namesId, namesRole, namesTenant, namesUser } from './names.js';

/** A value with the word, label or column that names it. */
export type Field = [key: string, text: string];

const TOKEN = /(?:(?<!\S)\/)?[\p{sc=Latin}\d][\p{sc=Latin}\d_.@:/+%=?&~-]*/gu;
const BREAK = /\s[-–—·•/]+\s|[,;.!?](?:\s|$)|[|\t()[\]{}"“”„«»「」（）、。，；*`]|(?:^|\s)'|'(?=\W|$)/;
const BULLET = /^\s*(?:[-*•>]+|#+|\d{1,3}[.)])\s+/;
const LABELLED = /^([^:：=]{1,40}?)\s*(?::\s+|：|=)\s*(.+)$/;
const CELL_BREAKS = [/\s*[|│]\s*/, /\t/, /;/, /,(?! )/, /\s{2,}/];

/** The ids and names of callers that stand in a text, each under the word before it. A URI gives its path's segments too. */
export function idsIn(text: string): Field[] {
  const ids: Field[] = [];
  let before = '';
  for (const [match] of text.matchAll(TOKEN)) {
    const word = match.replace(/[.:/?=&-]+$/, '');
    const [, key = before, token = word] = /^(\p{L}[\p{L}_]*)=(.+)$/u.exec(word) ?? [];
    const form = formOf(token);
    const introduced =
      form === 'word' && (key === 'as' || [namesTenant, namesUser, namesRole].some((names) => names(key)));
    if (looksLikeId(token) || form === 'integer' || form === 'slug' || introduced)
      ids.push([key === 'as' ? 'user' : key, token]);
    if (form === 'uri' || form === 'link') {
      const segments = token.replace(/[?#].*/, '').split(/\/+/);
      for (let at = form === 'link' ? 2 : 1; at < segments.length; at++) {
        ids.push([segments[at - 1] ?? '', segments[at] ?? '']);
      }
    }
    const label = form === 'word' || form === 'slug' ? token : '';
    before = namesId(label) ? `${before} ${label}`.trim() : label;
  }
  return ids;
}

function fieldsIn(line: string): Field[] {
  const plain = line
    .replace(BULLET, '')
    .replace(/<([\w:-]+)[^<>]*>([^<>]+)<\/\1>/g, '| $1: $2 |')
    .replace(/<\/?[\w:-]+(?=[\s>/])|\/?>/g, '|')
    .replace(/\*\*([^*]+?)(?::\*\*|\*\*:)/g, '$1:')
    .replace(/(\w+)(?:=|: )"([^"]*)"/g, '| $1: $2 |');
  const pieces = plain.split(BREAK).flatMap((piece): Field[] => {
    const [, label, text = piece] = LABELLED.exec(piece.trim()) ?? [];
    const value: Field = [label ?? '', text.trim()];
    // What stands before a colon may be a label, or the name of what the line is about.
    return label ? [['', label], value] : [value];
  });
  const ids = idsIn(plain);
  // Where a numbered line has no other id, its number may be one.
  const [, number = ''] = ids.length === 0 ? (/^\s*(\d+)[.)]\s/.exec(line) ?? []) : [];
  return [...ids, ...pieces, ['', number] satisfies Field].filter(([, text]) => /[\p{L}\d]/u.test(text));
}

/** The rows of a table that starts at the first line, under the headings there. */
function tableAt(lines: readonly string[], start: number): Field[][] {
  for (const cellBreak of CELL_BREAKS) {
    const cells = (line = ''): string[] => line.trim().split(cellBreak);
    const headings = cells(lines[start]);
    if (headings.length < 2 || /[\d:]/.test(headings.join(''))) continue;
    const rows: Field[][] = [];
    for (let at = start + 1; at < lines.length; at++) {
      const row = cells(lines[at]);
      const rule = /^[^\p{L}\d]+$/u.test(lines[at] ?? '');
      if (!rule && row.length !== headings.length) break;
      const fields = row.map((cell, column): Field => [headings[column] ?? '', cell.replace(/^["`*#]+|["`*]+$/g, '')]);
      rows.push(
        rule
          ? []
          : [
              ...fields.filter(([, cell]) => cell),
              ...idsIn(lines[at] ?? '').filter(([, id]) => !row.includes(id) && looksLikeId(id)),
            ],
      );
    }
    if (rows.length > 0) return rows;
  }
  return [];
}

/** The records in a text: the rows of its tables, and its lines, of which a run of `label: value` makes one. */
export function recordsIn(text: string): Field[][] {
  const lines = text.split(/\r?\n/);
  const records: Field[][] = [];
  for (let at = 0; at < lines.length; at++) {
    const rows = tableAt(lines, at);
    const line = lines[at] ?? '';
    const label = /^\s*([\p{L}_ ]+):\s/u.exec(line)?.[1];
    const last = records.at(-1);
    if (rows.length > 0) records.push(...rows);
    else if (label && last && !last.some(([key]) => key === label)) last.push(...fieldsIn(line));
    else records.push(fieldsIn(line));
    at += rows.length;
  }
  return records.filter((record) => record.length > 0);
}
