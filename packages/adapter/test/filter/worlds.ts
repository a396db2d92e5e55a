// Generated servers, policies and callers, and every request that could be about their items.
import fc from 'fast-check';
import { start } from './mounts.js';

export const RUNS = { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 3) };
const TIERS = ['read', 'write', 'admin'];
export const WORDS = ['alpha', 'beta', 'omega'];

export const NAMES = {
  tool: (word) => `t-${word}`,
  prompt: (word) => `p-${word}`,
  resource: (word) => `app://r/${word}`,
  template: (word) => `app://t/{q}/${word}`,
  event: (word) => `e-${word}`,
};
const SURFACES = { tool: 'tools', prompt: 'prompts', resource: 'resources', template: 'resources', event: 'events' };

const traits = fc.record({
  present: fc.constantFrom(true, true, true, true, false),
  tags: fc.subarray(['red', 'blue']),
  tier: fc.constantFrom('read', 'read', 'read', ...TIERS),
  capability: fc.constantFrom(undefined, undefined, undefined, 'edit', 'bill'),
  public: fc.constantFrom(true, true, false),
  off: fc.constantFrom(false, false, false, true),
});
const everything = Object.entries(NAMES).flatMap(([kind, nameOf]) =>
  WORDS.map((word) => ({ kind, name: nameOf(word) })),
);
const items = fc
  .tuple(...everything.map((item) => traits.map((own) => ({ ...item, ...own }))))
  .map((all) => all.filter(({ present }) => present));
const patterns = (...pool) => fc.subarray(pool, { maxLength: 2 });
const visibility = fc.oneof(
  fc.record({ allow: patterns('*a', '*ta*', 'tag:b*'), deny: patterns('*om*', '*ph*', 'tag:red') }),
  fc.record({ needsRole: fc.constantFrom('red', 'blue'), form: fc.constantFrom('sync', 'async', 'list') }),
);

export const worlds = fc.noBias(
  fc.record({
    items,
    tier: fc.constantFrom('admin', ...TIERS),
    rules: fc.record({ tools: visibility, prompts: visibility, resources: visibility, events: visibility }),
    principal: fc.record(
      {
        id: fc.constant('alice'),
        roles: fc.subarray(['red', 'blue']),
        capabilities: fc.subarray(['edit', 'bill']),
        scopes: fc.subarray(['mcp:read', 'mcp:write', 'mcp:admin', 'other'], { minLength: 1 }),
      },
      { requiredKeys: ['id', 'roles', 'capabilities'] },
    ),
  }),
);

/** The gates, written again with no code of the adapter's. */
export function expectedGate({ rules, principal, ...world }, { kind, name, tags, tier, capability, off }) {
  const rule = rules[SURFACES[kind]];
  const glob = (pattern, text) => new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text);
  const matches = (one) => (one.startsWith('tag:') ? tags.some((tag) => glob(one.slice(4), tag)) : glob(one, name));
  const shown = rule.needsRole
    ? !tags.includes(rule.needsRole) || principal.roles.includes(rule.needsRole)
    : !rule.deny.some(matches) && (rule.allow.length === 0 || rule.allow.some(matches));
  const scope = principal.scopes ? Math.max(...principal.scopes.map((one) => TIERS.indexOf(one.slice(4)))) : 2;

  if (!shown) return 'policy';
  if (capability && !principal.capabilities.includes(capability)) return 'capability';
  if (kind === 'tool' && off) return 'disabled';
  return TIERS.indexOf(tier) > Math.min(scope, TIERS.indexOf(world.tier)) ? 'tier' : undefined;
}

function compile({ needsRole, form, allow, deny }) {
  if (!needsRole) return { allow: allow.length > 0 ? [...allow, 'tag:built-in'] : [], deny };
  const visible = ({ tags }, { principal }) => !tags.includes(needsRole) || principal.roles.includes(needsRole);
  if (form === 'list') return { visibleAll: async (all, context) => all.map((item) => visible(item, context)) };
  return { visible: form === 'async' ? async (...given) => visible(...given) : visible };
}

export function startWorld(mount, world, disclosure, items = world.items) {
  const rules = Object.fromEntries(Object.entries(world.rules).map(([surface, rule]) => [surface, compile(rule)]));
  const disabled = items.filter(({ kind, off }) => kind === 'tool' && off).map(({ name }) => name);
  const options = { authenticate: () => world.principal, abilityTools: true, ...(mount.own && { pageSize: 2 }) };
  return start(mount, items, { tier: world.tier, disclosure, disabled, ...rules }, options);
}

export const urisOf = (word) => [NAMES.resource(word), `app://t/1/${word}`];

/** For each method that names something: the requests about the items that have this word in their name. */
export function requestsAbout(word) {
  const [tool, name, uri, uriTemplate, event] = Object.values(NAMES).map((nameOf) => nameOf(word));
  const completing = (ref) => ['completion/complete', { ref, argument: { name: 'q', value: '' } }];
  const ability = { ability_name: `x/${tool}`, parameters: {} };
  return [
    ['tools/call', { name: tool, arguments: { q: 'a' } }],
    ['tools/call', { name: 'mcp-adapter-execute-ability', arguments: ability }],
    ['tools/call', { name: 'mcp-adapter-get-ability-info', arguments: ability }],
    ['prompts/get', { name, arguments: { q: 'a' } }],
    completing({ type: 'ref/prompt', name }),
    completing({ type: 'ref/resource', uri: uriTemplate }),
    completing({ type: 'ref/resource', uri }),
    ...[...urisOf(word), `APP://r/x/../${word}`].map((one) => ['resources/read', { uri: one }]),
    ...urisOf(word).map((one) => ['resources/subscribe', { uri: one }]),
    ['resources/unsubscribe', { uri }],
    ['skills/get', { uri }],
    ['resources/directory/read', { uri: 'app://r' }],
    ...['get', 'result', 'update', 'cancel'].map((verb) => [`tasks/${verb}`, { taskId: tool }]),
    ...['poll', 'stream', 'subscribe', 'unsubscribe'].map((verb) => [`events/${verb}`, { name: event }]),
  ];
}

export const LISTS = ['tools', 'prompts', 'resources', 'resources/templates', 'events', 'skills', 'tasks'].map(
  (one) => `${one}/list`,
);

export async function pagesOf(caller, method) {
  const pages = [await caller.send(method)];
  while (pages.at(-1).result?.nextCursor)
    pages.push(await caller.send(method, { cursor: pages.at(-1).result.nextCursor }));
  return pages;
}
