import { type Exchange, isObject } from '@mcp-exposure/probe';
import { diffArrays } from 'diff';
import { clip, count } from './wording.js';

/** A line of an answer. `-` is in the missing item's answer alone, and `+` in the hidden item's alone. */
export interface Line {
  mark: ' ' | '-' | '+';
  text: string;
}

/** What a finding's exchanges show: a hidden and a missing answer compared, and the exchanges beside them. */
export interface Evidence {
  pair?: { hidden: Exchange; missing: Exchange; diff: Line[] };
  others: Exchange[];
}

const WIDTH = 400;
const FOLD = new RegExp(`.{1,${WIDTH}}`, 'gs');
const LINE = 240;
const CONTEXT = 3;
// These follow from the clock or the body, so a difference in them says nothing more.
const INCIDENTAL = new Set(['date', 'content-length', 'etag']);

/** The method and parameters on one line, without the protocol's own `_meta`. */
export function requestLine({ request, verb, query = {}, sessionOf }: Exchange): string {
  const { _meta, ...params } = isObject(request) && isObject(request.params) ? request.params : {};
  const body = isObject(request)
    ? [request.method, Object.keys(params).length > 0 && JSON.stringify(params)]
    : [typeof request === 'string' ? request : request && JSON.stringify(request)];
  const search = Object.keys(query).length > 0 && `?${new URLSearchParams(query)}`;
  return clip([verb, search, ...body, sessionOf && `on ${sessionOf}'s session`].filter(Boolean).join(' '), WIDTH);
}

function withoutEnvelope(message: unknown): unknown {
  if (!isObject(message)) return message;
  const { jsonrpc: _version, id: _id, ...rest } = message;
  return rest;
}

/** An answer as lines, with the headers in which it differs from `other`. */
export function answerLines(exchange: Exchange, other: Exchange = exchange, indent = 2): string[] {
  const json = (value: unknown): string => JSON.stringify(withoutEnvelope(value), null, indent);
  const { status, headers = {}, notifications = [], response, failure } = exchange;
  return [
    ...(status === undefined ? [] : [`HTTP ${status}`]),
    ...Object.entries(headers)
      .filter(([name, value]) => !INCIDENTAL.has(name) && other.headers?.[name] !== value)
      .map(([name, value]) => `${name}: ${value}`),
    ...notifications.flatMap((notification) => `notification ${json(notification)}`.split('\n')),
    ...(response === undefined ? [] : json(response).split('\n')),
    ...(failure === undefined ? [] : [`no answer: ${failure}`]),
  ];
}

/** The answer on one line. A long one skips ahead to where it names `item`, since that is the leak. */
export function answerLine(exchange: Exchange, item = ''): string {
  const line = answerLines(exchange, exchange, 0).join(' ');
  const at = line.indexOf(item);
  return clip(at > LINE / 2 && line.length > LINE ? `${line.slice(0, 30)} … ${line.slice(at - 20)}` : line, LINE);
}

/** Long lines are folded, not cut: the difference may be at the end of one. */
const fold = (lines: string[]): string[] => lines.flatMap((line) => line.match(FOLD) ?? []);

function diff(missing: string[], hidden: string[]): Line[] {
  // Past this many edits the answers have nothing in common, and the search for it is quadratic.
  const changes = diffArrays(missing, hidden, { maxEditLength: 500 }) ?? [
    { removed: true, added: false, value: missing },
    { removed: false, added: true, value: hidden },
  ];
  return changes.flatMap(({ added, removed, value }) =>
    value.map((text): Line => ({ mark: added ? '+' : removed ? '-' : ' ', text })),
  );
}

/** Cuts each run of added or removed lines to `most`, and each run of equal ones to its ends. */
export function abridge(lines: Line[], most: number): Line[] {
  const runs: Line[][] = [];
  for (const { mark, text } of lines) {
    if (runs.at(-1)?.[0]?.mark !== mark) runs.push([]);
    runs.at(-1)?.push({ mark, text: clip(text, WIDTH) });
  }
  const cut = (run: Line[], head: number, tail: number): Line[] => {
    const left = run.length - head - tail;
    if (left < 2) return run;
    const gap: Line = { mark: run[0]?.mark ?? ' ', text: `… ${count(left, 'more line')}` };
    return [...run.slice(0, head), gap, ...run.slice(head + left)];
  };
  const shortened = runs.flatMap((run) =>
    run[0]?.mark === ' ' && runs.length > 1 ? cut(run, CONTEXT, CONTEXT) : cut(run, most, 0),
  );
  return cut(shortened, most * 4, 0);
}

export function evidenceOf(exchanges: Exchange[]): Evidence {
  const hidden = exchanges.find(({ role }) => role === 'hidden');
  const missing = exchanges.find(({ role }) => role === 'missing');
  if (!hidden || !missing) return { others: exchanges };
  return {
    pair: { hidden, missing, diff: diff(fold(answerLines(missing, hidden)), fold(answerLines(hidden, missing))) },
    others: exchanges.filter((exchange) => exchange !== hidden && exchange !== missing),
  };
}
