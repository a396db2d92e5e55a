import { within } from '../deadline.js';
import { type Log, logToStderr, neverThrowing } from '../log.js';
import { type CompiledPolicy, compilePolicy } from '../policy/policy.js';
import { assertKeys } from '../policy/visibility.js';
import { assertCount } from '../state/limits.js';
import { openState, type State } from '../state/state.js';
import { ABILITY_TOOLS, SITE_INFO } from './builtins.js';
import type { Server, ServerOptions } from './define.js';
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
  policy: CompiledPolicy;
  source: Source;
  state: State;
  log: Log;
  offer(): Promise<Offer>;
}

const KEYS = [
  ...['id', 'registry', 'name', 'version', 'description', 'instructions', 'route', 'policy', 'filters'],
  ...['interceptors', 'abilityTools', 'siteInfo', 'pageSize', 'targetKeys', 'store', 'log', 'limits'],
];

export function createRuntime(options: ServerOptions): Runtime {
  const { id, name = id, description, route = '/mcp' } = options;
  const log = neverThrowing(options.log ?? logToStderr);
  const owner = `Server "${id}"`;
  assertOptions(options, owner);
  const policy = compilePolicy(options.policy ?? {}, owner);
  const source = sourceOf(options.registry);
  const disabled = new Set(policy.initial.disabled);
  const state = openState({
    id,
    log,
    store: options.store,
    limits: options.limits,
    async deployed() {
      // A switch goes by the tool's name, which only the registry knows for an ability that is disabled by its own.
      if (disabled.size > 0) await offer();
      return { tier: policy.initial.tier, disabled };
    },
    async toolNamed(given) {
      const tool = toolNamed(await offer(), given);
      if (!tool) throw new Error(`${owner} has no tool or ability named "${given}".`);
      return tool;
    },
  });

  let latest: { catalog: Catalog; offer: Offer } | undefined;
  async function offer(): Promise<Offer> {
    const catalog = await within(state.limits.waitMs, source.load());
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

  const server: Server = Object.freeze({ id, name, description, route, ...state.controls });
  return { server, options, policy, source, state, log, offer };
}

function assertOptions(options: ServerOptions, owner: string): void {
  assertKeys(options, KEYS, owner);
  const { id, route = '/mcp', pageSize = 1 } = options;
  if (typeof id !== 'string' || id === '') throw new Error('A server needs an "id".');
  if (!route.startsWith('/')) throw new Error(`${owner} has the route "${route}", which must start with "/".`);
  assertCount(pageSize, `${owner}: "pageSize"`);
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
