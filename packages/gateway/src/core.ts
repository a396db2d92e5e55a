import type { Log, Store } from '@mcp-exposure/adapter';
import { type Audit, type Catalog, createFilter, type Kind, logToStderr, within } from '@mcp-exposure/adapter/filter';
import { createCallers } from './callers/callers.js';
import type { Loaded } from './config/load.js';
import { messageOf } from './config/problems.js';
import { patternsIn } from './policy/patterns.js';
import { compileRules, type Rules } from './policy/rules.js';
import { assertNames, CAPABLE, LISTED, survey } from './policy/survey.js';
import { createActivity } from './relay/activity.js';
import type { Deployment, Relay } from './relay/context.js';
import { openStore } from './store.js';
import { createConnections } from './upstream/connections.js';
import { type Network, openNetwork } from './upstream/network.js';
import { createPool } from './upstream/pool.js';

const LIMITS = {
  timeoutSeconds: 60,
  listSeconds: 5,
  idleSeconds: 300,
  connections: 2000,
  children: 64,
  childrenPerCaller: 16,
};
/** A page stays well under the limit on a message, and few lists need a second. */
const PAGE_SIZE = 1000;
const SURVEY_MS = 10_000;

/** A gateway without a way in: what serving and the other commands share. */
export interface Core extends Relay {
  network: Network;
  /** Throws if the config, held against the upstream's lists, has a mistake. An upstream that gives none is logged. */
  review(loaded: Loaded, deployment?: Deployment): Promise<void>;
  /** Puts another config in force, or throws and leaves the one that is. */
  replace(loaded: Loaded): Promise<void>;
  close(): Promise<void>;
}

export interface CoreOptions {
  log?: Log;
  audit?: Audit;
  store?: Store;
}

export async function openCore(first: Loaded, { log = logToStderr, audit, store: given }: CoreOptions): Promise<Core> {
  const { id = 'gateway', siteInfo } = first.config;
  const network = openNetwork();
  const deploy = (loaded: Loaded): Deployment => ({
    config: loaded.config,
    callers: createCallers(loaded, network),
    rules: compileRules(loaded),
    surveyed: [],
  });
  let current = deploy(first);
  const opened = given ? undefined : await openStore(first);

  const byPolicy = new WeakMap<object, Rules>();
  const rulesOf: Relay['rulesOf'] = ({ policy }) => byPolicy.get(policy) as Rules;
  const filter = createFilter({
    ...{ id, owner: 'The gateway', store: given ?? opened, log, audit, siteInfo },
    ...{
      policy: current.rules.policy,
      rules: current.rules.rules,
      pageSize: PAGE_SIZE,
      bindsState: true,
      grants: true,
    },
    present: (entry, caller) =>
      entry.item.kind === 'tool' ? rulesOf(caller).rightsOf(caller.context.principal).present(entry) : entry.listed,
  });
  byPolicy.set(filter.policy, current.rules);

  const limits = { ...LIMITS, ...first.config.limits };
  const replicated = first.config.store !== undefined || given !== undefined;
  const connections = createConnections({ network, limits, replicated, pool: createPool(limits, filter.log) });

  async function review(loaded: Loaded, deployment = current): Promise<void> {
    const { callers, rules } = deployment;
    const named = patternsIn(loaded.config).flatMap((written) => written.kinds);
    const kinds = [...new Set<Kind>([...(rules.hides ? LISTED : []), ...named])];
    async function* catalogs(): AsyncGenerator<Catalog> {
      for (const route of kinds.length > 0 ? callers.routes : []) {
        const catalog = await within(SURVEY_MS, survey(connections, route, kinds, CAPABLE)).catch((error: unknown) => {
          const message = `The config's names will be checked when the upstream first lists its own. ${messageOf(error)}`;
          filter.log({ level: 'info', event: 'names_unchecked', message });
        });
        if (!catalog) return;
        deployment.surveyed = deployment.surveyed.concat(...(await Promise.all(kinds.map(catalog.entries))));
        yield catalog;
      }
    }
    await assertNames(loaded, rules, catalogs());
  }

  return {
    filter,
    connections,
    activity: createActivity(),
    network,
    rulesOf,
    review,
    current: () => current,
    async replace(loaded) {
      const next = deploy(loaded);
      await review(loaded, next);
      function onSet(): void {
        current = next;
        byPolicy.set(filter.policy, next.rules);
      }
      await filter.setPolicy(next.rules.policy, { rules: next.rules.rules, onSet }).catch((error: unknown) => {
        // Otherwise it is in force, and only the store could not announce that.
        if (current !== next) throw error;
      });
    },
    async close() {
      filter.state.streams.endAll();
      // Another gateway may go on with these sessions.
      await connections.close(!replicated);
      await Promise.all([network.close(), filter.state.release()]);
      opened?.close?.();
    },
  };
}
