import { normalUri } from '../policy/uri.js';
import type { Item } from '../policy/visibility.js';
import type { Registration, Registries } from './sdk.js';
import type { TraitsOf } from './traits.js';

/** A registration, and what the policy is told about it. */
export interface Entry {
  item: Item;
  registration: Registration;
}

/** Reads a server's registries at the moment of asking, so later registrations, renames and removals all count. */
export interface Catalog {
  /** Disabled registrations too. */
  registered(...kinds: Item['kind'][]): Entry[];
  named(kind: 'tool' | 'prompt' | 'resource', name: unknown): Entry | undefined;
  /** A URI that no registration of its own serves: a template does, or nothing. */
  uriItem(uri: string, template?: Entry): Item;
}

export function createCatalog(registries: Registries, traitsOf: TraitsOf): Catalog {
  function entry(kind: Item['kind'], key: string, registration: Registration): Entry {
    const name = kind === 'template' ? String(registration.resourceTemplate?.uriTemplate) : key;
    const alias = kind === 'resource' ? normalUri(key) : undefined;
    const writes = kind === 'tool' && registration.annotations?.readOnlyHint !== true;
    const { tags, tier = writes ? 'write' : 'read', capability } = traitsOf(alias ? [name, alias] : [name]);
    return { registration, item: { kind, name, alias, tags, tier, capability } };
  }

  return {
    registered: (...kinds) =>
      kinds.flatMap((kind) => Object.entries(registries[kind]).map(([key, found]) => entry(kind, key, found))),
    named: (kind, name) =>
      typeof name === 'string' && Object.hasOwn(registries[kind], name)
        ? entry(kind, name, registries[kind][name] as Registration)
        : undefined,
    uriItem(uri, template) {
      const alias = template?.item.name;
      const names = alias === undefined ? [] : [alias];
      // An exact key describes the resource registered there, if any. The twin that lacks it lets a template answer.
      const traits = Object.hasOwn(registries.resource, uri) ? traitsOf(names, uri) : traitsOf([...names, uri]);
      return { kind: 'resource', name: uri, alias, ...traits, tier: traits.tier ?? 'read' };
    },
  };
}

/** The SDKs say "disabled" where the twin says "not found", so a disabled registration counts as none. */
export function enabled(entries: readonly (Entry | undefined)[]): Entry[] {
  return entries.filter((entry): entry is Entry => entry?.registration.enabled === true);
}
