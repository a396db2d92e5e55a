import type { Log } from '../log.js';
import type { Item } from '../policy/item.js';
import { nearlyMatches } from '../policy/near-miss.js';
import { inOtherNotations } from '../policy/notations.js';
import { compilePatterns, TAG } from '../policy/patterns.js';
import type { Rule } from '../policy/policy.js';
import type { Kind } from '../protocol/methods.js';
import type { Catalog, Entry } from './catalog.js';

/** A rule that matches nothing, though it nearly matches these items. `meant` is the name to write instead. */
export interface Mistake {
  meant: string;
  items: Item[];
}

/** Nothing if a pattern matches one of the entries, or may match a URI that one of their templates serves. */
export function findMistake(
  pattern: string,
  entries: readonly Entry[],
  { literal = false } = {},
): Mistake | 'unmatched' | undefined {
  const matches = literal
    ? ({ name, alias }: Item) => name === pattern || alias === pattern
    : compilePatterns([pattern], 'A pattern');
  if (entries.some(({ item }) => matches(item)) || (pattern === '*' && !literal)) return undefined;

  const near = nearlyMatches(pattern);
  const underTemplate = entries.some((entry) => mayServe(entry, pattern));
  const misread = !(underTemplate && pattern.includes('*')) && writtenOtherwise(pattern, entries, underTemplate);
  if (misread) return misread;
  const found = entries.flatMap((entry) => {
    const meant = mayServe(entry, pattern) ? undefined : meantBy(pattern, near, entry);
    return meant === undefined ? [] : [{ meant, item: entry.item }];
  });
  if (found[0]) return { meant: found[0].meant, items: found.map(({ item }) => item) };
  return underTemplate ? undefined : 'unmatched';
}

/** What a pattern would match in another notation, with its namespace, or as the start of a URI. */
function writtenOtherwise(pattern: string, entries: readonly Entry[], underTemplate: boolean): Mistake | undefined {
  const items = entries.map(({ item }) => item);
  const matching = (patterns: string[]): Item[] => items.filter(compilePatterns(patterns, 'A pattern'));
  const readings = underTemplate && !pattern.includes('/:') ? [] : inOtherNotations(pattern);
  if (!underTemplate && /:\/\/[^/{][^{]*$/.test(pattern)) readings.push(pattern.replace(/\/?$/, '/*'));
  const meant = readings.find((reading) => matching([reading]).length > 0);
  if (meant) return { meant, items: matching(readings) };

  const abilities = items.filter(({ kind, alias }) => kind === 'tool' && alias?.endsWith(`/${pattern}`));
  return abilities[0] && { meant: abilities[0].alias as string, items: abilities };
}

function meantBy(pattern: string, near: ReturnType<typeof nearlyMatches>, { item, listed }: Entry): string | undefined {
  const tags = item.tags.map((tag) => TAG + tag);
  if (pattern.toLowerCase().startsWith(TAG)) return tags.find((tag) => near(tag));
  if (item.kind === 'template' && stemOf(pattern) && stemOf(pattern) === stemOf(item.name)) return item.name;
  // A resource or template is listed with a name, but goes by its URI.
  const { name: label } = listed as { name?: unknown };
  if (near(item.name) || (typeof label === 'string' && near(label, true))) return item.name;
  return item.alias !== undefined && near(item.alias) ? item.alias : tags.find((tag) => tag === TAG + pattern);
}

/** What stands before a template's first variable, if that is more than a scheme. */
function stemOf(template: string): string | undefined {
  return /^[^{*]+:\/*[^{*/][^{*]*(?=\{)/.exec(template)?.[0];
}

function mayServe({ item, template }: Entry, pattern: string): boolean {
  if (!template || !/[:/]/.test(pattern) || pattern.includes('{') || pattern.startsWith(TAG)) return false;
  if (!pattern.includes('*')) return template.match(pattern) !== undefined;
  const [ours, its] = [pattern.slice(0, pattern.indexOf('*')), item.name.slice(0, item.name.indexOf('{'))];
  return ours.startsWith(its) || its.startsWith(ours);
}

function describe({ where, pattern }: Rule, { meant }: Mistake): string {
  return `${where} names "${pattern}", which matches nothing. Did you mean "${meant}"?`;
}

/** A server's entries of one kind, if they are known without asking it. */
export type EntriesOf = (kind: Kind) => readonly Entry[] | undefined;

/** Holds a policy's rules against what the server has. A rule that has matched once is not looked at again. */
export interface Review {
  /** Throws if a rule that restricts nearly matches something. */
  assert(entriesOf: EntriesOf): void;
  /** The items that such a rule, or a stored switch, nearly matches. They are withheld until it is corrected. */
  suspects(catalog: Catalog, switchedOff: readonly string[]): Promise<ReadonlySet<string> | undefined>;
}

export function keyOf({ kind, name }: Item): string {
  return `${kind} ${name}`;
}

/** By message, for the whole process, since a guard's policy may be compiled afresh for each request. */
const logged = new WeakMap<object, Set<string>>();

/** `log` is told of each rule once for each `audience`. */
export function createReview(rules: readonly Rule[], owner: string, log: Log, audience: object): Review {
  const pending = new Set(rules);
  const switches = new Map<string, Rule | undefined>();
  const judged = new WeakMap<readonly Entry[], Map<Rule, { lists: unknown[]; mistake?: Mistake }>>();

  function logOnce(event: string, message: string): void {
    const told = logged.get(audience) ?? new Set();
    if (!told.has(message)) log({ level: 'error', event, message });
    logged.set(audience, told.add(message));
  }

  function judge(rule: Rule, entries: readonly Entry[]): Mistake | 'unmatched' | undefined {
    const verdict = findMistake(rule.pattern, entries, { literal: rule.effect === 'switch' });
    if (typeof verdict === 'object') logOnce('policy_mistake', describe(rule, verdict));
    if (verdict === undefined && !pending.delete(rule)) switches.set(rule.pattern, undefined);
    return verdict;
  }

  async function mistakeIn(catalog: Catalog, rule: Rule): Promise<Mistake | undefined> {
    const lists = await Promise.all(rule.kinds.map((kind) => catalog.entries(kind)));
    if (catalog.indirect && rule.kinds.includes('tool')) lists.push(catalog.indirect);
    const first = lists[0] as readonly Entry[];
    const known = judged.get(first)?.get(rule);
    if (known?.lists.every((list, index) => list === lists[index])) return known.mistake;

    const verdict = judge(rule, lists.flat());
    if (verdict === 'unmatched')
      logOnce('unmatched_rule', `${rule.where} names "${rule.pattern}", which matches nothing.`);
    const mistake = typeof verdict === 'object' && rule.effect !== 'allow' ? verdict : undefined;
    judged.set(first, (judged.get(first) ?? new Map()).set(rule, { lists, mistake }));
    return mistake;
  }

  function switchRule(pattern: string): Rule | undefined {
    if (!switches.has(pattern)) {
      switches.set(pattern, { pattern, where: `${owner}: a stored switch`, kinds: ['tool'], effect: 'switch' });
    }
    return switches.get(pattern);
  }

  return {
    assert(entriesOf) {
      const kinds = new Set([...pending].flatMap((rule) => rule.kinds));
      const known = new Map([...kinds].map((kind) => [kind, entriesOf(kind)]));
      for (const rule of pending) {
        const entries = rule.kinds.flatMap((kind) => known.get(kind) ?? []);
        // It may match something that is not known yet.
        const partial = rule.kinds.some((kind) => !known.get(kind));
        if (partial && findMistake(rule.pattern, entries) !== undefined) continue;
        const verdict = judge(rule, entries);
        if (typeof verdict === 'object' && rule.effect !== 'allow') throw new Error(describe(rule, verdict));
      }
    },
    async suspects(catalog, switchedOff) {
      const open = [...pending, ...switchedOff.flatMap((name) => switchRule(name) ?? [])];
      if (open.length === 0) return undefined;
      const mistakes = await Promise.all(open.map((rule) => mistakeIn(catalog, rule)));
      const items = mistakes.flatMap((mistake) => mistake?.items ?? []);
      return items.length > 0 ? new Set(items.map(keyOf)) : undefined;
    },
  };
}
