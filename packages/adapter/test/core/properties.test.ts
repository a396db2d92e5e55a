import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ability, codeOf, GET_INFO, serve } from './harness.js';

const RUNS = { seed: 7, numRuns: 60 };
const TIERS = ['read', 'write', 'admin'];
const WORDS = ['alpha', 'beta', 'gamma', 'delta', 'omega'];

const rules = fc.record({
  word: fc.constantFrom(...WORDS),
  tags: fc.subarray(['red', 'blue']),
  tier: fc.constantFrom('read', 'read', ...TIERS),
  capability: fc.constantFrom(undefined, undefined, 'edit', 'bill'),
  public: fc.boolean(),
  off: fc.constantFrom(false, false, false, true),
});
const items = fc.uniqueArray(rules, { selector: ({ word }) => word, size: 'max', maxLength: 5 });
const patterns = fc.subarray(['*a', '*ta*', '*om*', 'tag:red', 'tag:b*'], { maxLength: 2 });
const visibility = fc.oneof(
  fc.record({ allow: patterns, deny: patterns }),
  fc.record({ needsRole: fc.constantFrom('red', 'blue'), async: fc.boolean() }),
);
const worlds = fc.record({
  tools: items,
  prompts: items,
  resources: items,
  templates: items,
  policy: fc.record({ tier: fc.constantFrom(...TIERS), tools: visibility, prompts: visibility, resources: visibility }),
  principal: fc.record({
    id: fc.constant('alice'),
    roles: fc.subarray(['red', 'blue']),
    capabilities: fc.subarray(['edit', 'bill']),
    scopes: fc.option(fc.subarray(['mcp:read', 'mcp:write', 'mcp:admin', 'other']), { nil: undefined, freq: 2 }),
  }),
  pageSize: fc.integer({ min: 1, max: 6 }),
  modern: fc.boolean(),
});

const NAMES = {
  tools: (word) => `x-${word}`,
  prompts: (word) => word,
  resources: (word) => `app://r/${word}`,
  templates: (word) => `app://t/{id}/${word}`,
};

/** The rules of the design, written again with no code of the adapter's. */
function expectedGate({ policy, principal }, kind, { word, tags, tier, capability, off }) {
  const rule = policy[kind === 'templates' ? 'resources' : kind];
  const glob = (pattern, text) => new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text);
  const matches = (p) =>
    p.startsWith('tag:') ? tags.some((tag) => glob(p.slice(4), tag)) : glob(p, NAMES[kind](word));
  const shown = rule.needsRole
    ? !tags.includes(rule.needsRole) || principal.roles.includes(rule.needsRole)
    : !rule.deny.some(matches) && (rule.allow.length === 0 || rule.allow.some(matches));
  const scope = principal.scopes ? Math.max(-1, ...principal.scopes.map((s) => TIERS.indexOf(s.slice(4)))) : 2;

  if (!shown) return 'policy';
  if (capability && !principal.capabilities.includes(capability)) return 'capability';
  if (kind === 'tools' && off) return 'disabled';
  return TIERS.indexOf(tier) > Math.min(scope, TIERS.indexOf(policy.tier)) ? 'tier' : undefined;
}

function build(world, { disclosure = 'explain', keep = () => true } = {}) {
  const compile = ({ needsRole, async, allow, deny }) => {
    if (!needsRole) return { allow: allow.length > 0 ? [...allow, 'tag:built-in'] : [], deny };
    const visible = ({ tags }, { principal }) => !tags.includes(needsRole) || principal.roles.includes(needsRole);
    return { visible: async ? async (...args) => visible(...args) : visible };
  };
  const each = (kind, register) => {
    for (const item of world[kind].filter((one) => keep(kind, one))) {
      const { word, tags, tier, capability } = item;
      register(NAMES[kind](word), { tags, tier, capability, handler: () => `content of ${word}` }, item);
    }
  };
  const complete = () => ['suggestion'];
  const { tier, tools, prompts, resources } = world.policy;
  const served = serve(
    (registry) => {
      each('tools', (_, common, item) =>
        registry.ability(ability(`x/${item.word}`, { ...common, public: item.public })),
      );
      each('prompts', (name, common) =>
        registry.prompt({ name, arguments: { a: { required: true, complete } }, ...common }),
      );
      each('resources', (uri, common) => registry.resource({ uri, name: uri, ...common }));
      each('templates', (uriTemplate, common) =>
        registry.template({ uriTemplate, name: 't', complete: { id: complete }, ...common }),
      );
    },
    {
      principals: { alice: world.principal },
      pageSize: world.pageSize,
      policy: {
        ...{ tier, disclosure, tools: compile(tools), prompts: compile(prompts), resources: compile(resources) },
        disabled: world.tools.filter(({ off }) => off).map(({ word }) => NAMES.tools(word)),
      },
    },
  );
  return served.as('alice', { modern: world.modern });
}

async function pagesOf(alice, method) {
  const pages = [(await alice.request(method)).result];
  while (pages.at(-1).nextCursor) pages.push((await alice.request(method, { cursor: pages.at(-1).nextCursor })).result);
  return pages;
}

test('a tool is listed and callable exactly when the gates let it through, and the counts partition the tools', async () => {
  const CODES = {
    policy: /^ability_not_public_mcp$/,
    capability: /^capability_denied$/,
    disabled: /^tool_disabled$/,
    tier: /^(tier_denied|insufficient_scope)$/,
  };
  const met = new Set();
  await fc.assert(
    fc.asyncProperty(worlds, async (world) => {
      const alice = build(world);
      const listed = (await pagesOf(alice, 'tools/list')).flatMap(({ tools }) => tools.map(({ name }) => name));
      const counts = { visible: 0, total: world.tools.length + 4, policy: 0, capability: 0, disabled: 0, tier: 0 };
      for (const tool of world.tools) {
        const [name, gate] = [NAMES.tools(tool.word), expectedGate(world, 'tools', tool)];
        expect(listed.includes(name)).toBe(gate === undefined);
        expect(codeOf(await alice.call(name)) ?? 'ran').toMatch(CODES[gate] ?? 'ran');
        counts[gate ?? 'visible']++;
        met.add(gate);
      }
      // Without a usable scope the built-in tools are withheld too.
      if (!listed.includes('get-site-info')) return;
      expect(await alice.counts()).toEqual({ ...counts, visible: listed.length });
      expect(listed).toHaveLength(counts.visible + 4);
      const exposed = world.tools.filter((tool) => tool.public && !expectedGate(world, 'tools', tool));
      expect(await alice.abilities()).toEqual(exposed.map(({ word }) => `x/${word}`));
    }),
    RUNS,
  );
  expect(met.size).toBe(5);
});

test('on concealed surfaces the server answers as a twin that never registered the hidden items', async () => {
  const requestsAbout = (word) => [
    ['tools/call', { name: `x-${word}` }],
    ['tools/call', { name: GET_INFO, arguments: { ability_name: `x/${word}` } }],
    ['tools/call', { name: 'mcp-adapter-execute-ability', arguments: { ability_name: `x/${word}`, parameters: {} } }],
    ['prompts/get', { name: word }],
    ['prompts/get', { name: word, arguments: { a: '1' } }],
    ['completion/complete', { ref: { type: 'ref/prompt', name: word }, argument: { name: 'a', value: '' } }],
    ...[NAMES.resources(word), NAMES.templates(word)].map((uri) => [
      'completion/complete',
      { ref: { type: 'ref/resource', uri }, argument: { name: 'id', value: '' } },
    ]),
    ...[`app://r/${word}`, `APP://r/x/../${word}`, `app://t/1/${word}`].flatMap((uri) => [
      ['resources/read', { uri }],
      ['resources/subscribe', { uri }],
    ]),
  ];
  const uris = WORDS.flatMap((word) => [`app://r/${word}`, `app://t/1/${word}`]);

  async function transcript(caller, world, words) {
    const alice = await caller.open();
    const lines = [await alice.instructions(), await alice.call('get-site-info')];
    for (const list of ['tools', 'prompts', 'resources', 'resources/templates'])
      lines.push(await pagesOf(alice, `${list}/list`));
    for (const request of words.flatMap(requestsAbout)) {
      const response = await alice.send(...request);
      lines.push([response.status, [...response.headers], await response.text()]);
    }
    return world.modern ? [...lines, (await alice.listen(uris)).acknowledged] : lines;
  }

  await fc.assert(
    fc.asyncProperty(worlds, fc.subarray(WORDS, { minLength: 2, maxLength: 2 }), async (world, words) => {
      const real = build(world, { disclosure: 'conceal' });
      const twin = build(world, { disclosure: 'conceal', keep: (kind, item) => !expectedGate(world, kind, item) });
      expect(await transcript(real, world, words)).toEqual(await transcript(twin, world, words));
    }),
    RUNS,
  );
});
