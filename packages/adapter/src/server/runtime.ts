import { type Awaitable, within } from '../deadline.js';
import { createFilter, type Filter } from '../filter/filter.js';
import { findMistake } from '../filter/mistakes.js';
import type { Log } from '../log.js';
import { assertFlags, assertKeys } from '../policy/keys.js';
import type { Policy } from '../policy/policy.js';
import { assertCount } from '../state/limits.js';
import type { State } from '../state/state.js';
import { type Offer, offerOf } from './offer.js';
import type { ServerOptions } from './options.js';
import type { Catalog } from './registry/catalog.js';
import { type Source, sourceOf } from './registry/registry.js';
import type { Server } from './server.js';

/** The inside of a server. */
export interface Runtime {
  server: Server;
  options: ServerOptions;
  filter: Filter;
  source: Source;
  state: State;
  log: Log;
  offer(): Awaitable<Offer>;
}

const KEYS = [
  ...['id', 'registry', 'name', 'version', 'description', 'instructions', 'route', 'policy', 'filters'],
  ...['interceptors', 'abilityTools', 'siteInfo', 'pageSize', 'targetKeys', 'store', 'log', 'audit', 'limits'],
];

export function createRuntime(options: ServerOptions): Runtime {
  const { id, name = id, description, route = '/mcp', policy = {}, store, limits, audit, pageSize } = options;
  const owner = `Server "${id}"`;
  assertOptions(options, owner);
  const source = sourceOf(options.registry);

  let latest: { catalog: Catalog; offer: Offer } | undefined;
  function offerFor(catalog: Catalog): Offer {
    if (latest?.catalog !== catalog) latest = { catalog, offer: offerOf(catalog, options) };
    return latest.offer;
  }
  function offer(): Awaitable<Offer> {
    const loaded = source.peek();
    return loaded ? offerFor(loaded) : within(state.limits.waitMs, source.load()).then(offerFor);
  }

  async function assertSwitch(given: string): Promise<void> {
    const { toolNamed, named } = await offer();
    if (toolNamed(given)) return;
    const mistake = findMistake(String(given), named('tool'), { literal: true });
    const hint = typeof mistake === 'object' ? ` Did you mean "${mistake.meant}"?` : '';
    throw new Error(`${owner} has no tool or ability named "${given}".${hint}`);
  }

  const switchFor = async (given: string): Promise<string | undefined> => (await offer()).toolNamed(given);
  const filter = createFilter({
    id,
    policy,
    store,
    limits,
    log: options.log,
    audit,
    pageSize,
    switchFor,
    assertSwitch,
  });
  const { state, log } = filter;
  const registered = source.peek();
  if (registered) filter.assertRules(offerFor(registered).named);

  const setPolicy = async (next: Policy): Promise<void> => filter.setPolicy(next, { entriesOf: (await offer()).named });
  const server: Server = Object.freeze({ id, name, description, route, ...state.controls, setPolicy });
  return { server, options, filter, source, state, log, offer };
}

function assertOptions(options: ServerOptions, owner: string): void {
  assertKeys(options, KEYS, owner);
  assertFlags(options, ['abilityTools', 'siteInfo'], owner);
  const { id, route = '/mcp', pageSize = 1 } = options;
  if (typeof id !== 'string' || id === '') throw new Error('A server needs an "id".');
  if (!route.startsWith('/')) throw new Error(`${owner} has the route "${route}", which must start with "/".`);
  assertCount(pageSize, `${owner}: "pageSize"`);
}
