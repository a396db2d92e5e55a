import type { Awaitable } from '../../deadline.js';
import { type Log, logToStderr } from '../../log.js';
import { createConsult, POLICY_TIMEOUT_MS } from '../../policy/consult.js';
import { assertPrincipal, type Principal } from '../../policy/principal.js';
import type { Schema } from '../../protocol/schema-types.js';
import { type ExposureFilter, type ExposurePath, exposedAmong, exposureContext } from '../exposure.js';
import { addAbility, addOnce, type Catalog, createCatalog } from './catalog.js';
import { addCategory } from './categories.js';
import { isWanted } from './common.js';
import type {
  Ability,
  AbilityDefinition,
  Category,
  Definition,
  PromptArgument,
  PromptDefinition,
  ResourceDefinition,
  TemplateDefinition,
} from './definitions.js';
import {
  type AnyAbility,
  abilityEntry,
  type PromptEntry,
  promptEntry,
  resourceEntry,
  templateEntry,
} from './entries.js';

/** Takes definitions. Each method throws, naming the item, if its definition is bad or its name is taken. */
export interface Registrar {
  /** Registers an ability. */
  ability<const Input extends Schema | undefined = undefined, const Output extends Schema | undefined = undefined>(
    definition: AbilityDefinition<Input, Output>,
  ): void;
  /** Registers a prompt. */
  prompt<const Arguments extends Record<string, PromptArgument> = Record<never, never>>(
    definition: PromptDefinition<Arguments>,
  ): void;
  /** Registers a resource. */
  resource(definition: ResourceDefinition): void;
  /** Registers a resource template. */
  template<const Template extends string>(definition: TemplateDefinition<Template>): void;
  /** Gives a label and a description to the abilities that name this `category`. */
  category(category: Category): void;
  /** Adds an exposure filter for every server of this registry. */
  filter(filter: ExposureFilter): void;
}

/** What one or more servers offer. It decides nothing: each server's policy does, for each request. */
export interface Registry extends Registrar {
  /** Registers at the first request, which waits for it. If `load` fails, none of it counts, and the next request retries. */
  lazy(load: (registrar: Registrar) => Awaitable<void>): void;
  /** The abilities that the flags and the registry's filters expose outside any request, as to a scheduled job. */
  exposed(principal: Principal, options?: { path?: ExposurePath; log?: Log }): Promise<Ability[]>;
}

/** A registry as its servers see it. */
export interface Source {
  /** The whole catalog. It is a new object after every registration, so that what is derived from it can be kept. */
  load(): Promise<Catalog>;
  /** The same, or nothing while a lazy registration is pending. */
  peek(): Catalog | undefined;
  /** Called after each registration. */
  listeners: Set<() => void>;
}

type Change = (catalog: Catalog) => void;

const sources = new WeakMap<Registry, Source>();

export function sourceOf(registry: Registry): Source {
  const source = sources.get(registry);
  if (!source) throw new TypeError('A server needs a "registry" made by createRegistry().');
  return source;
}

/**
 * Makes an empty registry.
 *
 * @example
 * ```js
 * const registry = createRegistry();
 * registry.ability({ name: 'shop/ping', description: 'Answers.', direct: true, handler: () => 'pong' });
 * ```
 */
export function createRegistry(): Registry {
  let catalog = createCatalog();
  let snapshot: Catalog | undefined;
  const loaders: Parameters<Registry['lazy']>[0][] = [];
  let loading: Promise<void> | undefined;
  const listeners = new Set<() => void>();

  function changed(): void {
    snapshot = undefined;
    for (const listener of listeners) listener();
  }

  async function runLoaders(): Promise<void> {
    for (let loader = loaders[0]; loader; loader = loaders[0]) {
      const changes: Change[] = [];
      await loader(registrar((change) => void changes.push(change)));
      // All or nothing: an ability must not be served without the filter that was to follow it.
      const next = createCatalog(catalog);
      for (const change of changes) change(next);
      catalog = next;
      loaders.shift();
      changed();
    }
  }

  async function load(): Promise<Catalog> {
    while (loaders.length > 0) {
      loading ??= runLoaders().finally(() => {
        loading = undefined;
      });
      await loading;
    }
    return current();
  }

  function current(): Catalog {
    snapshot ??= createCatalog(catalog);
    return snapshot;
  }

  const registry: Registry = {
    ...registrar((change) => {
      change(catalog);
      changed();
    }),
    lazy: (loader) => void loaders.push(loader),
    async exposed(principal, { path = 'discover', log = logToStderr } = {}) {
      const { abilities, filters } = await load();
      const context = exposureContext(assertPrincipal(principal), path);
      const consult = createConsult(POLICY_TIMEOUT_MS, log);
      const all = [...abilities.values()].map(({ ability }) => ability);
      const verdicts = await exposedAmong(filters, all, context, consult);
      return all.filter((_, index) => verdicts[index]);
    },
  };
  sources.set(registry, { load, listeners, peek: () => (loaders.length > 0 ? undefined : current()) });
  return registry;
}

function registrar(apply: (change: Change) => void): Registrar {
  function register(definition: Definition & { name: string }, change: Change): void {
    if (isWanted(definition)) apply(change);
  }

  return {
    ability: (definition) =>
      register(definition, (catalog) => addAbility(catalog, abilityEntry(definition as AnyAbility))),
    prompt: (definition) =>
      register(definition, ({ prompts }) =>
        addOnce(prompts, definition.name, promptEntry(definition as PromptEntry['definition']), 'Prompt'),
      ),
    resource: (definition) =>
      register(definition, ({ resources }) => {
        const entry = resourceEntry(definition);
        addOnce(resources, entry.item.name, entry, 'Resource');
      }),
    template: (definition) =>
      register(definition, ({ templates }) =>
        addOnce(templates, definition.uriTemplate, templateEntry(definition), 'Template'),
      ),
    category: (category) => apply((catalog) => addCategory(catalog, category)),
    filter: (filter) => apply(({ filters }) => void filters.push(filter)),
  };
}
