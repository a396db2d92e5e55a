import { ABILITY_NOT_PUBLIC_MCP, Refusal } from '@mcp-exposure/adapter';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { ability, codeOf, GET_INFO, serve } from './harness.js';

const never = () => new Promise(() => {});
const textOf = (answer) => answer.result.content[0].text;

test('the steps refuse in order, and each names its own fix', async () => {
  let shown = false;
  let permitted = false;
  const seen = [];
  const { as, alice, accounts, server } = serve(
    (registry) =>
      registry.ability(
        ability('a/b', {
          tier: 'write',
          capability: 'edit',
          input: z.object({ id: z.int() }),
          permission: () => permitted,
        }),
      ),
    {
      policy: { disabled: ['a-b'], tools: { visible: ({ name }) => name !== 'a-b' || shown } },
      principals: { alice: { id: 'alice', scopes: ['mcp:read'] } },
      interceptors: [(call, next) => seen.push(call.name) && next()],
    },
  );
  const refusal = async (args = {}) => {
    const answer = await alice.call('a-b', args);
    return `${codeOf(answer)}: ${textOf(answer)}`;
  };

  await server.setPaused(true);
  expect(codeOf(await as('nobody').call('a-b'))).toBe('authentication_required');
  expect(await refusal()).toMatch(/^paused: .*resume/);
  await server.setPaused(false);
  expect(await refusal()).toBe('ability_not_public_mcp: Ability "a-b" is not exposed via MCP');
  shown = true;
  expect(await refusal()).toMatch(/^capability_denied: .*account that has it\.$/);
  accounts.alice.capabilities = ['edit'];
  expect(await refusal()).toMatch(/^tool_disabled: .*switch it on\.$/);
  await server.setEnabled('a/b', true);
  expect(await refusal()).toMatch(/^tier_denied: .*raise it\.$/);
  await server.setTier('write');
  expect(await refusal()).toMatch(/^insufficient_scope: .*"mcp:write"/);
  accounts.alice.scopes = ['mcp:write'];
  expect(await refusal()).toMatch(/^invalid_input: /);
  expect(await refusal({ id: 1 })).toMatch(/^permission_denied: /);
  expect(seen).toEqual([]);
  permitted = true;
  expect((await alice.call('a-b', { id: 1 })).result.isError).toBe(false);
  expect(seen).toEqual(['a-b']);
});

test('through the ability tools every gate gives the frozen code and message', async () => {
  const names = ['a/private', 'a/filtered', 'a/denied', 'a/capability', 'a/off', 'a/tier'];
  const extras = [{ public: false }, {}, {}, { capability: 'x' }, {}, { tier: 'admin' }];
  const seen = [];
  const { alice } = serve(
    (registry) => {
      for (const [index, name] of names.entries()) registry.ability(ability(name, extras[index]));
      registry.filter((exposed, { name }) => exposed && name !== 'a/filtered');
    },
    { policy: { disabled: ['a/off'], tools: { deny: ['a-denied'] } }, interceptors: [(call) => seen.push(call)] },
  );
  expect(ABILITY_NOT_PUBLIC_MCP).toBe('ability_not_public_mcp');
  for (const name of names) {
    for (const answer of [await alice.execute(name), await alice.call(GET_INFO, { ability_name: name })]) {
      expect([codeOf(answer), textOf(answer)]).toEqual([
        ABILITY_NOT_PUBLIC_MCP,
        `Ability "${name}" is not exposed via MCP`,
      ]);
    }
  }
  expect(codeOf(await alice.execute('a/missing'))).toBe('ability_not_found');
  expect(seen).toEqual([]);
});

test("the ability tools answer in WordPress's shapes", async () => {
  const input = { type: 'object', properties: { text: { type: 'string' } } };
  const { alice } = serve((registry) => registry.ability(ability('a/b', { label: 'B', input, direct: false })));
  const described = { name: 'a/b', label: 'B', description: 'About a/b' };
  const meta = { annotations: { readonly: true, destructive: null, idempotent: null }, mcp: { public: true } };
  for (const [answer, data] of [
    [await alice.call('mcp-adapter-discover-abilities'), { abilities: [described] }],
    [await alice.call(GET_INFO, { ability_name: 'a/b' }), { ...described, input_schema: input, meta }],
    [await alice.execute('a/b'), { success: true, data: { ran: 'a/b' } }],
  ]) {
    expect(answer.result.structuredContent).toEqual(data);
    expect(JSON.parse(textOf(answer))).toEqual(data);
  }
  expect((await alice.call('a-b')).error.code).toBe(-32602);
});

describe.each([false, true])('instructions (2026-07-28: %s)', (modern) => {
  test('count what each gate withholds, say nothing at zero, and lead with a pause', async () => {
    const { as, server } = serve(
      (registry) => {
        for (const name of ['a/one', 'a/two']) registry.ability(ability(name, { tier: 'write' }));
        registry.prompt({ name: 'p', handler: () => 'text' });
      },
      { description: 'A shop.' },
    );
    const alice = as('alice', { modern });
    expect(await alice.instructions()).toMatch(/^A shop\.\n\n2 tools need a higher tier: [^.]*\.$/);
    await server.setEnabled('a-one', false);
    expect(await alice.instructions()).toMatch(/1 tool is switched off: .* 1 tool needs a higher tier/);
    await server.setEnabled('a-one', true);
    await server.setTier('write');
    expect(await alice.instructions()).toBe('A shop.');

    const listed = await alice.tools();
    await server.setPaused(true);
    expect(await alice.instructions()).toMatch(/^This server is paused.*\n\nA shop\.$/);
    expect(await alice.tools()).toEqual(listed);
    for (const name of [...listed, 'missing']) expect(codeOf(await alice.call(name))).toBe('paused');
    expect(codeOf(await alice.request('prompts/get', { name: 'p' }))).toBe('paused');
  });
});

test('the controls refuse what they do not know', async () => {
  const { server } = serve();
  await expect(server.setEnabled('a-b', false)).rejects.toThrow('has no tool or ability named "a-b"');
  await expect(server.setTier('root')).rejects.toThrow('unknown tier "root"');
  await expect(server.setPaused('false')).rejects.toThrow('Expected true or false');
});

function fail() {
  throw new Error('secret');
}

describe.each([
  ['throws', fail, 'policy_unavailable', 'permission_denied'],
  ['rejects', async () => fail(), 'policy_unavailable', 'permission_denied'],
  ['hangs', never, 'policy_unavailable', 'policy_unavailable'],
  ['returns something truthy', () => 'yes', ABILITY_NOT_PUBLIC_MCP, 'permission_denied'],
])('a function that %s lets nothing run, and the log says why', (_, broken, asFilter, asPermission) => {
  const policy = { timeoutMs: 10 };

  test('as a filter, whatever a later filter says', async () => {
    const { alice, log } = serve((registry) => registry.ability(ability('a/b')), {
      policy,
      filters: [broken, () => true],
    });
    expect(codeOf(await alice.execute('a/b'))).toBe(asFilter);
    expect(log).toMatchObject([{ event: 'policy_failed' }]);
    expect(codeOf(await alice.execute('a/missing'))).toBe(
      asFilter.replace(ABILITY_NOT_PUBLIC_MCP, 'ability_not_found'),
    );
  });

  test('as a permission', async () => {
    const { alice, log } = serve((registry) => registry.ability(ability('a/b', { permission: broken })), { policy });
    expect(codeOf(await alice.call('a-b'))).toBe(asPermission);
    expect(log).toMatchObject([{ event: 'policy_failed' }]);
  });
});

test('the policy holds for abilities that are not direct, and the counts and the audit log say so', async () => {
  const extras = { open: {}, denied: { tags: ['paid'] }, high: { tier: 'admin' }, unoffered: { public: false } };
  const events = [];
  const { alice } = serve(
    (registry) => {
      for (const [name, more] of Object.entries(extras))
        registry.ability(ability(`a/${name}`, { direct: false, ...more }));
    },
    { policy: { tools: { deny: ['tag:paid'] } }, audit: (event) => events.push(event) },
  );
  for (const name of ['a/open', 'a/denied', 'a/high', 'a/missing']) await alice.execute(name);
  expect(events.map(({ kind, name, outcome, reason }) => [kind, name, reason ?? outcome].join(' '))).toEqual([
    'ability a/open allowed',
    'ability a/denied ability_not_public_mcp',
    'ability a/high tier_denied',
    'ability a/missing not_found',
  ]);
  expect(await alice.abilities()).toEqual(['a/open']);
  const { abilities } = (await alice.call('get-site-info')).result.structuredContent;
  expect(abilities).toEqual({ visible: 1, total: 3, policy: 1, capability: 0, disabled: 0, tier: 1 });
});

test('a near miss of what is registered late withholds that item, and nothing else', async () => {
  const { alice, log, registry } = serve((early) => early.ability(ability('shop/find')), {
    policy: { tools: { deny: ['shop/refnud'] } },
  });
  registry.lazy((late) => late.ability(ability('shop/refund', { direct: false })));
  expect(await alice.abilities()).toEqual(['shop/find']);
  expect(log).toMatchObject([
    { event: 'policy_mistake', message: expect.stringContaining('Did you mean "shop-refund"?') },
  ]);
});

test('an empty or unknown scope shows nothing, and a string of scopes is no principal', async () => {
  const principals = {
    empty: { id: 'e', scopes: [] },
    odd: { id: 'o', scopes: ['x'] },
    text: { id: 't', scopes: 'not-mcp:admin' },
  };
  const { as } = serve((registry) => registry.prompt({ name: 'p', handler: () => '' }), { principals });
  for (const token of ['empty', 'odd']) {
    expect(await as(token).tools()).toEqual([]);
    expect((await as(token).request('prompts/list')).result.prompts).toEqual([]);
  }
  expect((await as('text').send('tools/list')).status).toBe(401);
});

test("widening exposure skips neither authentication nor the ability's own permission", async () => {
  const permission = () => new Refusal('not_yours', 'That is not yours.');
  const { alice, as } = serve((registry) => registry.ability(ability('a/b', { public: false, permission })), {
    filters: [() => true],
  });
  expect(await alice.abilities()).toEqual(['a/b']);
  expect(codeOf(await alice.execute('a/b'))).toBe('not_yours');
  expect(codeOf(await as('nobody').execute('a/b'))).toBe('authentication_required');
});

test.each([
  [{ deny: ['shop-*'] }, ['blog-post']],
  [{ deny: ['shop/*'] }, ['blog-post']],
  [{ allow: ['*-*d'], deny: ['tag:money'] }, ['shop-find']],
  [{ allow: ['tag:*'] }, ['shop-refund']],
  [{ allow: ['shop.find', 'Shop-find'] }, []],
  [{ allow: [], deny: [] }, ['shop-refund', 'shop-find', 'blog-post']],
])('the patterns %j show %j', async (tools, expected) => {
  const { alice } = serve(
    (registry) => {
      registry.ability(ability('shop/refund', { tags: ['money'] }));
      registry.ability(ability('shop/find'));
      registry.ability(ability('blog/post'));
      registry.prompt({ name: 'shop-refund', tags: ['money'], handler: () => '' });
    },
    { policy: { tools }, abilityTools: false, siteInfo: false },
  );
  expect(await alice.tools()).toEqual(expected);
  expect((await alice.request('prompts/list')).result.prompts).toHaveLength(1);
});

test('interceptors nest in order, and may answer in place of the handler', async () => {
  const order = [];
  const wrap = (name) => async (call, next) => {
    order.push(`${name} ${call.kind} ${call.name} ${call.target}`);
    return call.input.cached && name === 'inner' ? { cached: true } : next();
  };
  const { alice } = serve((registry) => registry.ability(ability('a/b')), {
    interceptors: [wrap('outer'), wrap('inner')],
    targetKeys: ['sku'],
  });
  expect((await alice.execute('a/b', { sku: 12, cached: true })).result.structuredContent.data).toEqual({
    cached: true,
  });
  expect(order).toEqual(['outer ability a/b 12', 'inner ability a/b 12']);
});
