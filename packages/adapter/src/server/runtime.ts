import { within } from '../deadline.js';
import { type Log, logToStderr, neverThrowing } from '../log.js';
import { type CompiledPolicy, compilePolicy } from '../policy/policy.js';
import { assertKeys } from '../policy/visibility.js';
import { createEvents, type Events } from '../state/events.js';
import { memoryStore } from '../state/memory.js';
import { createControls } from '../state/settings.js';
import { failingClosed, type Store } from '../state/store.js';
import { ABILITY_TOOLS, SITE_INFO } from './builtins.js';
import type { Limits, Server, ServerOptions } from './define.js';
import type { Catalog } from './registry/catalog.js';
import type { AbilityEntry } from './registry/entries.js';
import { type Source, sourceOf } from './registry/registry.js';

/** A registry's catalog with one server's built-in tools and filters added. */
export interface Offer extends Catalog {
  /** The tools that can be called by name, in list order. */
  direct: Map<string, AbilityEntry>;
}

/** The inside of a server. */
export interface Runtime {
  server: Server;
  options: ServerOptions;
  limits: Limits;
  policy: CompiledPolicy;
  source: Source;
  store: Store;
  events: Events;
  log: Log;
  /** For each notification stream open in this process, the function that ends it. */
  streams: Set<() => void>;
  offer(): Promise<Offer>;
}

const MINUTE = 60_000;
const LIMITS: Limits = {
  sessionMs: 60 * MINUTE,
  tokenMs: 15 * MINUTE,
  streamMs: 24 * 60 * MINUTE,
  waitMs: 5000,
  subscriptions: 100,
  streams: 1000,
};

const KEYS = [
  ...['id', 'registry', 'name', 'version', 'description', 'instructions', 'route', 'policy', 'filters'],
  ...['interceptors', 'abilityTools', 'siteInfo', 'pageSize', 'targetKeys', 'store', 'log', 'limits'],
];

export function createRuntime(options: ServerOptions): Runtime {
  const { id, name = id, description, route = '/mcp' } = options;
  const log = neverThrowing(options.log ?? logToStderr);
  const owner = `Server "${id}"`;
  assertOptions(options, owner);
  const limits = { ...LIMITS, ...options.limits };
  const policy = compilePolicy(options.policy ?? {}, owner);
  const source = sourceOf(options.registry);
  const store = failingClosed(options.store ?? memoryStore(), log, limits.waitMs);
  const events = createEvents(store, id);
  const disabled = new Set(policy.initial.disabled);
  const controls = createControls(store, events, id, { ...policy.initial, disabled });

  let latest: { catalog: Catalog; offer: Offer } | undefined;
  async function offer(): Promise<Offer> {
    const catalog = await within(limits.waitMs, source.load());
    if (latest?.catalog === catalog) return latest.offer;
    latest = { catalog, offer: offerOf(catalog, options) };
    for (const given of policy.initial.disabled) {
      const tool = toolNamed(latest.offer, given);
      if (tool) disabled.add(tool);
      else
        log({
          level: 'error',
          event: 'unknown_tool',
          message: `${owner} disables "${given}", which it does not have.`,
        });
    }
    return latest.offer;
  }

  const server: Server = Object.freeze({
    id,
    name,
    description,
    route,
    ...controls,
    async setEnabled(given: string, enabled: boolean) {
      const tool = toolNamed(await offer(), given);
      if (!tool) throw new Error(`${owner} has no tool or ability named "${given}".`);
      await controls.setEnabled(tool, enabled);
    },
  });
  return { server, options, limits, policy, source, store, events, log, streams: new Set(), offer };
}

function assertOptions(options: ServerOptions, owner: string): void {
  assertKeys(options, KEYS, owner);
  assertKeys(options.limits ?? {}, Object.keys(LIMITS), `${owner}: "limits"`);
  const { id, route = '/mcp', pageSize = 1, limits } = options;
  if (typeof id !== 'string' || id === '') throw new Error('A server needs an "id".');
  if (!route.startsWith('/')) throw new Error(`${owner} has the route "${route}", which must start with "/".`);
  for (const [key, value] of Object.entries({ pageSize, ...limits })) {
    // A timer set for longer would fire at once.
    if (!Number.isInteger(value) || value < 1 || value >= 2 ** 31) {
      throw new Error(`${owner}: "${key}" must be a whole number from 1 to ${2 ** 31 - 1}.`);
    }
  }
}

function offerOf(catalog: Catalog, { abilityTools = true, siteInfo = true, filters = [] }: ServerOptions): Offer {
  const tools = [
    ...(siteInfo ? [SITE_INFO] : []),
    ...(abilityTools ? ABILITY_TOOLS : []),
    ...[...catalog.tools.values()].filter(({ definition }) => definition.direct === true),
  ];
  return {
    ...catalog,
    filters: [...catalog.filters, ...filters],
    direct: new Map(tools.map((entry) => [entry.item.name, entry])),
  };
}

/** The name that a switch goes by, given a tool's or an ability's. */
export function toolNamed({ direct, tools, abilities }: Offer, name: string): string | undefined {
  return (direct.get(name) ?? tools.get(name) ?? abilities.get(name))?.item.name;
}
