import { dig, embedded, isObject, type JsonObject, members } from '../../model/json.js';
import type { Exchange } from '../../model/result.js';
import { fold, formOf, looksLikeId } from './forms.js';
import { type Field, idsIn, recordsIn } from './prose.js';

/** Something that an answer says: an id, a URI, an address, a name or an amount. */
export interface Value {
  text: string;
  /** The key, label or column that it stands under. */
  key: string;
  /** The key that its record stands under. */
  parent: string;
  /** The values of its object, row or line, itself included. */
  record: readonly Value[];
}

const MAX_VALUES = 10_000;
const MAX_PROSE = 200_000;
const MAX_LENGTH = 200;
const PROTOCOL = /^(mcp-protocol-version$|io\.modelcontextprotocol\/)/;
const FRAMING = /^(jsonrpc|type|mimeType|resultType|cacheScope|ttlMs|annotations|role|total)$/;

/** What the server said, without the JSON-RPC envelope. */
const said = ({ response, notifications }: Exchange): unknown[] => [
  isObject(response) ? { ...response, id: null, jsonrpc: null } : response,
  notifications,
];

const decoded = (key: string, text: string): string => (key === 'blob' ? Buffer.from(text, 'base64').toString() : text);

// A tool's name is never harvested: passed to a tool that runs others, it could run one that writes.
const definesTool = (node: JsonObject): boolean => 'inputSchema' in node || 'input_schema' in node;

/** The values in an answer, whether it is written as JSON, prose, a table or markup. Times are left out. */
export function valuesIn(exchange: Exchange): Value[] {
  const values: Value[] = [];

  function add(fields: readonly Field[], parent: string, record: Value[]): void {
    for (const [key, text] of fields) {
      if (values.length >= MAX_VALUES || !text || text.length > MAX_LENGTH || formOf(text) === 'time') continue;
      const value = { text, key, parent, record };
      record.push(value);
      values.push(value);
    }
  }

  function walk(node: unknown, key: string, parent: string, record: Value[], framed: boolean): void {
    if (values.length >= MAX_VALUES) return;
    if (typeof node === 'number') add([[key, String(node)]], parent, record);
    else if (typeof node === 'string') walkText(decoded(key, node), key, parent, record, framed);
    else if (Array.isArray(node)) for (const element of node) walk(element, key, parent, [], framed);
    else if (isObject(node) && !definesTool(node)) {
      const own: Value[] = [];
      for (const [name, member] of Object.entries(node)) {
        if (framed && FRAMING.test(name)) continue;
        if (isObject(member) && (looksLikeId(name) || /^\d+$/.test(name))) add([['id', name]], key, []);
        walk(member, name, framed ? '' : key, own, framed && name !== 'structuredContent');
      }
    }
  }

  function walkText(text: string, key: string, parent: string, record: Value[], framed: boolean): void {
    // JSON may stand after a heading, or in a code fence.
    const [start, end] = [text.search(/\{\s*"|\[\s*[{"]/), Math.max(text.lastIndexOf('}'), text.lastIndexOf(']')) + 1];
    const json = embedded(text) ?? (start >= 0 ? embedded(text.slice(start, end)) : undefined);
    if (json) {
      walk(json, framed ? '' : key, parent, [], false);
      if (start > 0) add(idsIn(`${text.slice(0, start)} ${text.slice(end)}`.slice(0, MAX_PROSE)), parent, []);
    } else if ((framed && /^(text|blob|message|)$/.test(key)) || text.length > MAX_LENGTH || text.includes('\n')) {
      const lines = text.slice(0, MAX_PROSE);
      const rows = lines.trim().split('\n').map(embedded);
      if (rows.every(Boolean)) walk(rows, '', parent, [], false);
      else for (const fields of recordsIn(lines)) add(fields, parent, []);
    } else add([[key, text], ...idsIn(text).filter(([, id]) => id !== text)], parent, record);
  }

  walk(said(exchange), '', '', [], true);
  return values;
}

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'", '#039': "'", apos: "'" };

function flatText(root: unknown): string {
  const pieces = members(root).flatMap(([key, value]) => {
    if (isObject(value)) return Object.keys(value);
    return typeof value === 'string' || typeof value === 'number' ? [decoded(key, String(value))] : [];
  });
  const text = pieces.join(' | ');
  const unescaped = text
    .replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString())
    .replace(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/&(#?\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity);
  return fold(unescaped === text ? text : `${text} | ${unescaped}`);
}

/** All that a caller received in an exchange, as folded text to search. */
export const receivedIn = (exchange: Exchange): string => flatText(said(exchange));

/** All that a caller sent in an exchange, as folded text to search. An answer may echo any of it. */
export function sentIn({ request, requestHeaders, query }: Exchange): string {
  const { _meta, ...params } = Object(dig(request, 'params'));
  // The numbers of a protocol version are no values that the caller chose.
  const chosen = (fields: unknown): unknown[] =>
    Object.entries(Object(fields)).flatMap(([name, value]) => (PROTOCOL.test(name) ? [] : [value]));
  return flatText([isObject(request) ? params : request, chosen(_meta), chosen(requestHeaders), query]);
}

/** An exchange whose answer shows only the values that prove a finding. The rest is someone's data. */
export function excerpt(exchange: Exchange, proof: readonly string[]): Exchange {
  const text = receivedIn(exchange);
  const shown = proof.filter((value) => text.includes(fold(value)));
  return { ...exchange, notifications: undefined, response: ['', ...shown, ''].join(' … ').trim() };
}
