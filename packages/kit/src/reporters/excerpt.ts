import { dig, type Exchange, type Finding, literal } from '@mcp-exposure/probe';
import { answerLines } from './evidence.js';

/** A run of text, which is either what leaked or what stands around it. */
export interface Passage {
  text: string;
  leaked: boolean;
}

const AROUND = 120;
const LONGEST = 400;

const wholeAnswer = (exchange: Exchange, other?: Exchange): string => answerLines(exchange, other, 0).join(' ');

/** What a person would read of an answer: an error's message, or the text of a result. */
function said({ response }: Exchange): string {
  const blocks = ['content', 'contents', 'messages'].flatMap((key) => dig(response, 'result', key) ?? []);
  const texts = blocks.map((block) => dig(block, 'text') ?? dig(block, 'content', 'text'));
  return [dig(response, 'error', 'message'), ...texts].filter((text) => typeof text === 'string').join(' ');
}

function subjectOf({ request }: Exchange): string {
  const holder = dig(request, 'params', 'ref') ?? dig(request, 'params');
  return String(dig(holder, 'name') ?? dig(holder, 'uri') ?? '');
}

function around(text: string, wanted: readonly string[]): Passage[] | undefined {
  const found = wanted.filter((one) => one && text.includes(one)).sort((a, b) => b.length - a.length);
  if (found.length === 0) return undefined;
  const pieces = text.split(new RegExp(`(${found.slice(0, 50).map(literal).join('|')})`), 9);
  return pieces.map((piece, at) => ({ text: piece, leaked: at % 2 === 1 }));
}

/** The words of `text` that lie between what it shares with `other` at its start and at its end. */
function apart(text: string, other: string): Passage[] | undefined {
  const [ours = [], theirs = []] = [text, other].map((one) => one.split(/\b/));
  const start = ours.findIndex((word, at) => word !== theirs[at]);
  if (start < 0 || !text) return undefined;
  const end =
    Math.max(
      start,
      ours.findLastIndex((word, at) => word !== theirs[theirs.length - ours.length + at]),
    ) + 1;
  return [ours.slice(0, start), ours.slice(start, end), ours.slice(end)].map((words, at) => ({
    text: words.join(''),
    leaked: at === 1,
  }));
}

function unlikeMissing(hidden: Exchange, missing: Exchange): Passage[] | undefined {
  const renamed = (text: string): string => text.replaceAll(subjectOf(missing) || '\0', () => subjectOf(hidden));
  return (
    apart(said(hidden), renamed(said(missing))) ??
    apart(wholeAnswer(hidden, missing), renamed(wholeAnswer(missing, hidden)))
  );
}

function shortened({ text, leaked }: Passage, at: number): Passage {
  if (text.length <= (leaked ? LONGEST : AROUND)) return { text, leaked };
  return {
    leaked,
    text: at === 0 && !leaked ? `…${text.slice(-AROUND)}` : `${text.slice(0, leaked ? LONGEST : AROUND)}…`,
  };
}

/** The part of an answer that shows a finding: what its check named, or what a missing item's answer lacks. */
export function excerptOf({ exchanges, leaked = [], items }: Finding): Passage[] {
  const hidden = exchanges.find(({ role }) => role === 'hidden');
  const missing = exchanges.find(({ role }) => role === 'missing');
  if (!hidden) return [];
  const marking = (wanted: string[]): Passage[] | undefined =>
    around(said(hidden), wanted) ??
    around(
      wholeAnswer(hidden),
      wanted.map((one) => JSON.stringify(one).slice(1, -1)),
    );
  const passages = marking(leaked) ?? (missing ? unlikeMissing(hidden, missing) : marking(items));
  return (passages ?? [{ text: said(hidden) || wholeAnswer(hidden), leaked: false }]).map(shortened);
}
