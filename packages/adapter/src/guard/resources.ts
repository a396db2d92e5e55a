import { visibleTo } from '../filter/gates.js';
import type { Caller } from '../policy/policy.js';
import { normalUri, spellingsOf } from '../policy/uri.js';
import { type Catalog, type Entry, enabled } from './catalog.js';

/** Decides URIs for one caller, against the registrations of one moment. */
export interface UriJudge {
  /** The registrations that may serve the caller this URI. The SDK picks among them. */
  servers(uri: string): Promise<Entry[]>;
  /** Whether a list or a completion may show the caller this URI. */
  mayKnow(uri: string): Promise<boolean>;
  /** An update to a hidden resource must not reach someone for whom a template answers at the same URI. */
  mayHearOf(uri: string): Promise<boolean>;
}

export function createUriJudge(catalog: Catalog, caller: Caller): UriJudge {
  const templates = catalog.registered('template');
  const fixed = new Map<string | undefined, Entry[]>();
  for (const entry of catalog.registered('resource')) {
    fixed.set(entry.item.alias, [...(fixed.get(entry.item.alias) ?? []), entry]);
  }

  function claimants(uri: string): Entry[] {
    const normal = normalUri(uri);
    return [...(fixed.get(normal) ?? []), ...templates.filter((template) => matches(template, normal))];
  }

  async function allowed(uri: string, template?: Entry): Promise<boolean> {
    // A read callback is handed the whole URL, and may well ignore its query and fragment.
    const spellings = new Set([...spellingsOf(uri), ...spellingsOf(uri.replace(/[?#].*/s, ''))]);
    const items = [...spellings].map((spelling) => ({ item: catalog.uriItem(spelling, template) }));
    return (await visibleTo(items, caller)).length === items.length;
  }

  async function servers(uri: string): Promise<Entry[]> {
    // The SDK stops at a disabled registration, and guarding must never open what was shut.
    const inOrder = claimants(uri);
    const shut = inOrder.findIndex(({ registration }) => !registration.enabled);
    const visible = await visibleTo(shut < 0 ? inOrder : inOrder.slice(0, shut), caller);
    const verdicts = await Promise.all(visible.map((entry) => entry.item.kind === 'resource' || allowed(uri, entry)));
    return visible.filter((_, index) => verdicts[index]);
  }

  async function mayKnow(uri: string): Promise<boolean> {
    return claimants(uri).length > 0 ? (await servers(uri)).length > 0 : allowed(uri);
  }

  return {
    servers,
    mayKnow,
    async mayHearOf(uri) {
      const own = fixed.get(normalUri(uri));
      return own ? (await visibleTo(enabled(own), caller)).length > 0 : mayKnow(uri);
    },
  };
}

function matches({ registration }: Entry, uri: string): boolean {
  try {
    return Boolean(registration.resourceTemplate?.uriTemplate.match(uri));
  } catch {
    // The SDK throws on an overlong URI. A hidden template must not be the one to do so.
    return true;
  }
}
