import { prepared } from '../protocol/serialize.js';
import type { Caller } from './caller.js';
import type { Entry } from './catalog.js';
import { shownAmong } from './lists.js';

/** Takes the sentences that name a concealed item out of another server's prose, which was written for everyone. */
export interface Censor {
  /** A name that is in `asked`, in any case, stays: if its echo went missing, the caller would know that it exists. */
  text(text: string, asked?: string): string;
  /** The same for each description and `_meta` in what a list shows. */
  listed(listed: object): object;
}

const KINDS = ['tool', 'prompt', 'resource', 'template'] as const;
const WORD = /[`"']?[\p{L}\p{N}_][\p{L}\p{N}_./:{}%@+?=&~-]*/gu;
/** Such a name counts only in quotes or backticks: a hidden `search` must not cost every sentence with that word. */
const ORDINARY = /^\p{L}\p{Ll}*$/u;

const censors = new WeakMap<object, Map<string, { lists: unknown[]; censor: Censor }>>();

/**
 * Callers with one `key` must be shown the same. `others` are what the server lists only to other clients. A list that
 * cannot be had names nothing.
 */
export async function censorFor(caller: Caller, key: string, others: readonly Entry[]): Promise<Censor> {
  const { catalog, policy, settings, scopeTier } = caller;
  const lists = await Promise.all(
    KINDS.map(async (kind) => catalog.entries(kind)).map((list) => list.catch(() => NONE)),
  );
  const slot = `${scopeTier} ${key}`;
  const basis = [...lists, others, policy, settings.revision];
  const bySlot = censors.get(lists[0] as object) ?? new Map();
  censors.set(lists[0] as object, bySlot);
  const known = bySlot.get(slot);
  if (known?.lists.every((one: unknown, index: number) => one === basis[index])) return known.censor;

  const shown = await Promise.all(KINDS.map((kind, index) => shownAmong(caller, kind, lists[index] ?? NONE)));
  const namesOf = (entries: readonly Entry[]): string[] =>
    entries.flatMap(({ item }) => [item.name, item.alias ?? []].flat());
  // Under `explain` a tool may admit that it exists.
  const hidden = new Set(
    namesOf([...lists.flat(), ...others].filter(({ item }) => policy.conceals || item.kind !== 'tool')),
  );
  for (const name of namesOf(shown.flat())) hidden.delete(name);
  const censor = createCensor(hidden);
  bySlot.set(slot, { lists: basis, censor });
  return censor;
}

const NONE: readonly Entry[] = [];

function createCensor(hidden: ReadonlySet<string>): Censor {
  const namedIn = (text: string): string[] =>
    (text.match(WORD) ?? []).flatMap((word) => {
      const bare = word.replace(/^[`"']/, '');
      const spellings = [bare, bare.replace(/[.:?]{1,3}$/, '')];
      return spellings.filter((name) => hidden.has(name) && (bare !== word || !ORDINARY.test(name)));
    });

  function text(whole: string, asked = ''): string {
    const lower = asked.toLowerCase();
    const unasked = new Set([...new Set(namedIn(whole))].filter((name) => !lower.includes(name.toLowerCase())));
    if (unasked.size === 0) return whole;
    return whole
      .split(/(?<=\n)|(?<=[^\d][.!?] )/)
      .filter((sentence) => !namedIn(sentence).some((name) => unasked.has(name)))
      .join('')
      .trim();
  }

  /** A string that is left empty goes altogether. */
  function within(value: unknown): unknown {
    if (typeof value === 'string') return value && (text(value) || undefined);
    if (Array.isArray(value)) return value.map(within).filter((one) => one !== undefined);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, within(one)]));
  }

  const known = new WeakMap<object, object>();
  return {
    text,
    listed(listed) {
      if (hidden.size === 0) return listed;
      let shown = known.get(listed);
      if (!shown) {
        const before = JSON.stringify(listed);
        const after = JSON.stringify({ ...listed, _meta: within(Object(listed)._meta) }, (key, value) =>
          key === 'description' && typeof value === 'string' ? text(value) : value,
        );
        shown = after === before ? listed : prepared(JSON.parse(after) as object);
        known.set(listed, shown);
      }
      return shown;
    },
  };
}
