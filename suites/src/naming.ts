import {
  type Caller,
  coveredBy,
  inputSchemaOf,
  isDistinctive,
  KINDS,
  type Kind,
  literal,
  propertiesOf,
  remember,
  SURFACE_OF,
  type Survey,
  selects,
  wordsOf,
} from '@mcp-exposure/probe';

/** A hidden item that a text names. */
export interface Mention {
  kind: Kind;
  name: string;
  /** How it stands in the text: in full, or shortened. */
  as: string;
}

/** Finds hidden names in text. */
export interface Namer {
  /** Those that stand in the text as a word, whether or not they are ordinary words. */
  all(text: string): string[];
  /** Those that the text clearly uses as names. */
  meant(text: string): string[];
  /** The same, and also where they are shortened. */
  mentions(text: string): Mention[];
  /** The hidden resource or template that a URI leads to. */
  behind(uri: string): Mention | undefined;
}

function sharedPrefix(names: readonly string[]): string | undefined {
  const prefix = /^[^_-]+[_-]/.exec(names[0] ?? '')?.[0];
  return prefix && names.length > 2 && names.every((name) => name.startsWith(prefix)) ? prefix : undefined;
}

/** A name without its scheme or namespace, or without the prefix that all of its kind share. */
function shortForms(name: string, prefix?: string): string[] {
  const bare = name.includes('://') ? name.replace(/^.*?:\/\/+/, '') : name.replace(/^.*(?:[./:]|__)/, '');
  return [bare, ...(prefix && name.startsWith(prefix) ? [name.slice(prefix.length)] : [])].filter(
    (form) => form !== name && isDistinctive(form) && (!name.includes('://') || form.includes('/')),
  );
}

function makeNamer(survey: Survey, caller: Caller): Namer {
  const known = new Set<string>();
  const prefixes = new Map(KINDS.map((kind) => [kind, sharedPrefix([...survey.items[kind].keys()])]));
  for (const kind of KINDS) {
    for (const [name, definition] of caller.lists[kind].items) {
      const parameters = propertiesOf(inputSchemaOf(definition)).map(([key]) => key);
      for (const word of [name, ...shortForms(name, prefixes.get(kind)), ...parameters]) known.add(word);
    }
  }
  const hidden = KINDS.filter((kind) => survey.plan.disclosure[SURFACE_OF[kind]] !== 'challenge')
    .flatMap((kind) => [...survey.hiddenFrom(caller, kind)].map((name) => ({ kind, name, as: name })))
    .filter(({ name }) => !known.has(name));
  const shortened = hidden.flatMap((it) => shortForms(it.name, prefixes.get(it.kind)).map((as) => ({ ...it, as })));
  const byForm = new Map([...shortened, ...hidden].filter(({ as }) => !known.has(as)).map((it) => [it.as, it]));
  const spaced = hidden.filter(({ name }) => !wordsOf(name).has(name));
  const found = (text: string): Mention[] => [
    ...[...wordsOf(text)].flatMap((word) => byForm.get(word) ?? []),
    ...spaced.filter(({ name }) => text.includes(name)),
  ];
  const marked = (text: string, name: string): boolean =>
    new RegExp(`\`${literal(name)}\`|\\b(the|use|call) ["'“]?${literal(name)}["'”]? (tool|prompt|ability)\\b`).test(
      text,
    );
  const mentions = (text: string): Mention[] => found(text).filter(({ as }) => isDistinctive(as) || marked(text, as));
  const whole = (some: Mention[]): string[] => some.filter(({ name, as }) => name === as).map(({ name }) => name);
  const templates = hidden
    .filter(({ kind }) => kind === 'template')
    .map((it) => ({ ...it, covers: coveredBy(it.name) }));
  return {
    mentions,
    all: (text) => whole(found(text)),
    meant: (text) => whole(mentions(text)),
    behind(uri) {
      // Under a template that the caller lists, being left off the list is no promise to hide it.
      const declared = selects(caller.principal.hidden, 'resources', uri);
      if (known.has(uri) || (!declared && survey.templatesOver(caller, uri).length > 0)) return undefined;
      const { kind = 'resource', name = declared ? uri : undefined } =
        byForm.get(uri) ?? templates.find(({ covers }) => covers(uri)) ?? {};
      return name === undefined ? undefined : { kind, name, as: uri };
    },
  };
}

const namers = new WeakMap<Caller, Namer>();

/** A finder for the names hidden from a caller. What it also sees as a name or an argument gives nothing away. */
export const namerFor = (survey: Survey, caller: Caller): Namer =>
  remember(namers, caller, () => makeNamer(survey, caller));
