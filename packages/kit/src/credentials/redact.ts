import { type Exchange, isObject, remember, SetupError } from '@mcp-exposure/probe';
import type { Report } from '../report.js';
import type { Secret, Secrets } from './secrets.js';
import { noteShown } from './served.js';

type Redact = (text: string) => string;

/** A server or an excerpt may cut a credential short. This much of its start still counts as the credential. */
const recognisable = 16;

const entities: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot' };

/** Matches the text raw, JSON-escaped, URL-encoded or HTML-escaped, in any mixture. */
const spellings = (text: string): string =>
  text.replace(/[^a-z\d]/giu, (character) => {
    const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
    const forms = [
      `\\\\{0,3}${units.map((unit) => `\\u${unit}`).join('')}`,
      units.map((unit) => `\\\\{1,2}u${unit}`).join(''),
      Buffer.from(character).toString('hex').replace(/../g, '%(?:25)?$&'),
      `&(?:#x?\\w{2,4}|${entities[character] ?? 'apos'});`,
    ];
    if (character === ' ') forms.push('\\+');
    if (character === '\n') forms.push('\\\\{1,2}n');
    return `(?:${forms.join('|')})`;
  });

/** A word may also follow an escape, such as `%22` or `\n`. */
const asWord = (text: string): string =>
  String.raw`(?<=^|[^a-z\d]|%[\da-f]{2}|\\u[\da-f]{4}|\\[nrt])${spellings(text)}(?![a-z\d])`;

/** The longest run of letters and digits, which no escaping changes. */
const anchorOf = (text: string): string =>
  text.split(/[^a-z\d]/i).reduce((longest, run) => (run.length > longest.length ? run : longest));

/** One pass over the text, longest secret first, so that a stand-in is never itself rewritten. */
function replacer(secrets: readonly Secret[], sample: string): Redact {
  const standIns = new Map<string, string>();
  const folded = sample.toLowerCase();
  const unescaped = sample.replaceAll('\\', '');
  // A `headers` function may mint a token for each request. Few are ever echoed, and only those need a pattern.
  const look = (text: string, patternOf: (text: string) => string, standIn: string): void => {
    if (folded.includes(anchorOf(text).toLowerCase())) remember(standIns, patternOf(text), () => standIn);
  };
  const longestFirst = secrets.toSorted((a, b) => b.value.length - a.value.length);
  for (const { value, standIn, distinctive } of longestFirst) {
    look(value, distinctive ? spellings : asWord, standIn);
    // A suggested `refusals` line turns each number in an answer into a pattern, and keeps the rest of a credential.
    const loose = value.replace(/\d+/g, '\\d+');
    if (value.replace(/\d/g, '').length > 3 && unescaped.includes(loose.replaceAll('\\', '')))
      look(loose, distinctive ? spellings : asWord, standIn);
    if (distinctive) look(Buffer.from(value).toString('base64'), spellings, standIn);
  }
  for (const { value, standIn, distinctive } of longestFirst)
    if (distinctive && value.length > recognisable && !value.includes(' '))
      look(value.slice(0, recognisable), (start) => `${spellings(start)}[\\w.~+/=%-]*`, standIn);

  const rules = [...standIns].map(([pattern, standIn]) => ({ pattern, standIn }));
  if (rules.length === 0) return (text) => text;
  const any = new RegExp(rules.map(({ pattern }) => `(${pattern})`).join('|'), 'gi');
  return (text) =>
    text.replace(any, (_all, ...groups) => rules[groups.findIndex((group) => group !== undefined)]?.standIn ?? '');
}

export function mapText(value: unknown, redact: Redact): unknown {
  if (typeof value === 'string') return redact(value);
  if (typeof value === 'number') return redact(String(value)) === String(value) ? value : redact(String(value));
  if (Array.isArray(value)) return value.map((item) => mapText(item, redact));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [redact(key), mapText(item, redact)]));
}

/** Gives a function that redacts `data` or any part of it. */
function redactor(secrets: readonly Secret[], data: unknown): <T>(part: T) => T {
  const texts = new Set<string>();
  mapText(data, (text) => texts.add(text) && text);
  const redact = replacer(secrets, [...texts].join('\n'));
  return <T>(part: T): T => mapText(part, redact) as T;
}

/**
 * Leaves out values like `true`, a port, or an `admin` that also names a principal or an item. To replace those would
 * garble the text, and give them away too.
 */
function worthHiding(secrets: Secrets, vocabulary: readonly string[]): Secret[] {
  const words = vocabulary.join('\n').toLowerCase();
  const isWord = (value: string): boolean => new RegExp(asWord(value), 'i').test(words);
  const ordinary = (value: string): boolean => /^(.{0,2}|\d{1,5}|true|false|null)$/i.test(value) || isWord(value);
  return secrets.all.filter(({ value, distinctive }) => distinctive || !ordinary(value));
}

/** Redacts data made of names and the kit's own words, where only a distinctive credential can be told apart. */
export function redactNames<T>(data: T, secrets: Secrets): T {
  return redactor(
    secrets.all.filter(({ distinctive, served }) => distinctive && !served),
    data,
  )(data);
}

/** Redacts text that may quote a server. */
export const redactText = (text: string, secrets: Secrets): string =>
  redactor(worthHiding(secrets, secrets.callers), text)(text);

/** Ids, causes, statuses and principals' names are the kit's own, and stay as they are whatever the credentials. */
export function redactReport(report: Report, secrets: Secrets): Report {
  noteShown(report.checks, secrets);
  const findings = report.checks.flatMap((result) => result.findings);
  const items = [...report.matrix.map(({ name }) => name), ...findings.flatMap((finding) => finding.items)].join('\n');
  const vocabulary = [
    ...secrets.callers,
    items,
    ...report.checks.map(({ id }) => id),
    ...findings.map(({ message }) => message),
  ];
  const hidden = worthHiding(secrets, vocabulary).filter(
    ({ served, value }) => !(served && items.includes(value.slice(0, recognisable))),
  );
  const quoted = redactor(hidden, report);
  const named = redactor(
    hidden.filter(({ distinctive }) => distinctive),
    report,
  );
  const except = <T extends object>(data: T, redact: typeof named, ...kept: string[]): T =>
    Object.fromEntries(Object.entries(data).map(([key, item]) => [key, kept.includes(key) ? item : redact(item)])) as T;
  const shown = (exchange: Exchange): Exchange =>
    except(exchange, quoted, 'role', 'principal', 'protocol', 'transport', 'verb', 'status');
  return {
    ...report,
    reason: quoted(report.reason),
    flags: named(report.flags),
    principals: report.principals.map((principal) => except(principal, named, 'name', 'protocols')),
    matrix: report.matrix.map((row) => ({ ...row, name: named(row.name) })),
    checks: report.checks.map(({ doubts, ...result }) => ({
      ...except(result, named, 'id', 'status', 'requirement', 'fix', 'findings', 'durationMs'),
      reason: quoted(result.reason),
      findings: result.findings.map((finding) => ({
        ...except(finding, quoted, 'status', 'severity', 'cause', 'principal', 'protocol', 'exchanges'),
        exchanges: finding.exchanges.map(shown),
      })),
      ...(doubts && {
        doubts: doubts.map(({ exchange, ...doubt }) => ({
          ...quoted(doubt),
          ...(exchange && { exchange: shown(exchange) }),
        })),
      }),
    })),
  };
}

/** A fresh error, because the original's `cause` and other members may hold a credential too. */
export function redactError(error: unknown, secrets: Secrets): Error {
  if (error instanceof SetupError) return new SetupError(redactText(error.message, secrets));
  const { message, stack = message } = error instanceof Error ? error : new Error(String(error));
  return Object.assign(new Error(redactText(message, secrets)), { stack: redactText(stack, secrets) });
}
