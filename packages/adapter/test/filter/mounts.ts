// One description of a server, mounted in every way that the filter can be.
import { createRegistry, defineServer, memoryStore } from '@mcp-exposure/adapter';
import { createGuard, guard, guardHandler } from '@mcp-exposure/adapter/guard';
import * as onSdk1 from '@mcp-exposure/adapter/sdk1';
import * as onSdk2 from '@mcp-exposure/adapter/sdk2';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { authenticate, buildServer, MODERN, WITH_SESSIONS } from '../guard/servers.js';
import { connect } from '../guard/wire.js';
import { addExtensions, buildLowLevel, EXTENSIONS } from './low-level.js';

const traitsOf = ({ tags, tier, capability }) => JSON.parse(JSON.stringify({ tags, tier, capability }));

/** An item's answers name it, and `ran` hears of every callback. A template `refuses` some of its URIs. */
function registryOf(items, ran) {
  const registry = createRegistry();
  for (const item of items) {
    const { kind, name, config = {}, values = ['1', '2'], refuses = () => false } = item;
    const noting =
      (answer) =>
      (...input) => {
        ran(name);
        return answer(...input);
      };
    const [traits, complete] = [traitsOf(item), noting(() => values)];
    if (kind === 'tool') {
      const { annotations = { readOnlyHint: true }, description = '' } = config;
      const served = {
        toolName: name,
        direct: item.direct ?? true,
        public: item.public ?? true,
        annotations,
        description,
      };
      registry.ability({ name: `x/${name}`, ...served, ...traits, handler: noting(() => `${name} ran`) });
    } else if (kind === 'prompt') {
      registry.prompt({ name, arguments: { q: { complete } }, ...traits, handler: noting(() => `${name} rendered`) });
    } else if (kind === 'resource') {
      registry.resource({ uri: name, name: `at ${name}`, ...traits, handler: noting(() => `${name} served`) });
    } else if (kind === 'template') {
      const list = noting(() => values.map((q) => ({ name: q, uri: name.replace(/{.*}/, q) })));
      const handler = noting(({ q }, { principal }) => (refuses(q, principal.id) ? undefined : `${name} served`));
      registry.template({ uriTemplate: name, name: `at ${name}`, complete: { q: complete }, list, ...traits, handler });
    }
  }
  return registry;
}

const adapter =
  ({ createHttpHandler }) =>
  (items, policy, { authenticate, abilityTools = false, ...rest }, ran) => {
    const complete = (given) => ({ tier: 'admin', ...given });
    const registry = registryOf(items, ran);
    const server = defineServer({
      id: 'shop',
      instructions: 'Hello.',
      registry,
      policy: complete(policy),
      abilityTools,
      ...rest,
    });
    const { fetch, close } = createHttpHandler(server, { authenticate });
    onTestFinished(close);
    return {
      fetch,
      touch: server.resourceUpdated,
      controls: { ...server, setPolicy: (next) => server.setPolicy(complete(next)) },
    };
  };

const guarded =
  (build, { sdk, serve, modern }) =>
  (items, policy, { abilityTools: _, ...options }, ran) => {
    const traits = items.map((item) => [item.name, traitsOf(item)]).filter(([, own]) => Object.keys(own).length > 0);
    const complete = (given) => ({ items: Object.fromEntries(traits), ...given });
    const rules = createGuard({ id: 'shop', siteInfo: true, ...complete(policy), ...options });
    const servers = [];
    function factory() {
      const built = build(
        sdk,
        items.filter(({ kind }) => kind !== 'event'),
        { instructions: 'Hello.', capabilities: EXTENSIONS, ran },
      );
      addExtensions(sdk, built.server ?? built, items);
      servers.push(built.server ?? built);
      return guard(built, rules);
    }
    const controls = { ...rules, setPolicy: (next) => rules.setPolicy(complete(next)) };
    if (!modern) {
      const touch = (uri) => Promise.all(servers.map((server) => server.sendResourceUpdated({ uri })));
      onTestFinished(() => Promise.all(servers.map((server) => server.close())).then(() => undefined));
      return { fetch: serve(factory), touch, controls };
    }
    const handler = guardHandler(createMcpHandler(factory));
    onTestFinished(handler.close);
    return { fetch: handler.fetch, touch: handler.notify.resourceUpdated, controls };
  };

const [ONE, TWO] = WITH_SESSIONS;

export const MOUNTS = [
  { name: 'defineServer on SDK 1', own: true, mount: adapter(onSdk1) },
  { name: 'defineServer on 2026-07-28', own: true, modern: true, mount: adapter(onSdk2) },
  { name: "guard on SDK 1's McpServer", mount: guarded(buildServer, ONE) },
  { name: "guard on SDK 2's McpServer", mount: guarded(buildServer, TWO) },
  { name: "guard on SDK 2's McpServer, 2026-07-28", modern: true, mount: guarded(buildServer, MODERN) },
  { name: "guard on SDK 1's Server", lowLevel: true, mount: guarded(buildLowLevel, ONE) },
  { name: "guard on SDK 2's Server, 2026-07-28", lowLevel: true, modern: true, mount: guarded(buildLowLevel, MODERN) },
];

/** Serves the items under a policy, and collects what ran, what was logged and what was audited. */
export function start({ mount, modern }, items, policy = {}, options = {}) {
  const [ran, log, audit] = [[], [], []];
  const defaults = {
    authenticate,
    store: memoryStore(),
    log: (entry) => log.push(entry),
    audit: (event) => audit.push(event),
  };
  const { fetch, ...rest } = mount(items, policy, { ...defaults, ...options }, (name) => ran.push(name));
  return { ...rest, ran, log, audit, as: (as = 'viewer') => connect(fetch, { modern, as }) };
}
