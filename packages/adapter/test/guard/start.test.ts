import { memoryStore } from '@mcp-exposure/adapter';
import { createGuard, guard } from '@mcp-exposure/adapter/guard';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { describe, expect, test } from 'vitest';
import { buildServer, MODERN, prompt, tool, WITH_SESSIONS } from './servers.js';
import { codeOf, connect } from './wire.js';

describe.each(WITH_SESSIONS)('$name: guard refuses to start', ({ sdk }) => {
  const fresh = () => buildServer(sdk, [tool('open')]);

  test('on an SDK without a private member that it needs', () => {
    const mcp = fresh();
    delete mcp._registeredTools;
    expect(() => guard(mcp, {})).toThrow('its SDK lacks the expected _registeredTools.');
  });

  test('on anything but a server', () => {
    for (const other of [{}, fresh, undefined])
      expect(() => guard(other, {})).toThrow('takes an McpServer or a Server');
  });

  test('on a rule that nearly matches what is registered', () => {
    expect(() => guard(fresh(), { tools: { deny: ['Open'] }, log() {} })).toThrow('Did you mean "open"?');
  });

  test('on a server that is connected or guarded already', async () => {
    const connected = fresh();
    await connected.connect(InMemoryTransport.createLinkedPair()[0]);
    expect(() => guard(connected, {})).toThrow('before connect()');
    expect(() => guard(guard(fresh(), {}), {})).toThrow('guarded already');
  });
});

test.each([
  [undefined, 'needs a policy'],
  [{ tool: { deny: ['*'] } }, 'unknown key "tool"'],
  [{ tools: { deny: 'admin_*' } }, 'must be an array'],
  [{ tools: { deny: ['a'], visible: () => true } }, 'one or the other'],
  [Promise.resolve({ tools: { deny: ['*'] } }), 'the policy is a promise. Await it.'],
  [{ tools: Promise.resolve({ deny: ['*'] }) }, 'is a promise'],
  [{ store: Promise.resolve(memoryStore()) }, '"store" is a promise'],
  [{ items: new Map([['purge', { tier: 'admin' }]]) }, '"items" must be a plain object'],
  [{ tools: { allow: undefined } }, '"allow" is not a list'],
  [{ siteInfo: 'false' }, '"siteInfo" must be true or false'],
  [{ authenticate: undefined }, '"authenticate" must be a function'],
  [{ items: { purge: { tier: 'root' } } }, 'the item "purge" has the unknown tier "root"'],
  [{ items: { purge: { capability: undefined } } }, '"capability" must be a string'],
  [{ items: { purge: { tier: undefined } } }, 'unknown tier'],
  [{ items: { 'tag:ops': { tier: 'admin' } } }, 'cannot be a tag'],
  [{ tools: { visible: () => true, visibleAll: () => [] } }, 'one or the other'],
  [{ items: { purge: { tag: ['a'] } } }, 'unknown key "tag"'],
  [{ items: { purge: { tags: 'ops' } } }, '"tags" must be an array'],
])('guard refuses the options %j', (options, message) => {
  expect(() => guard(buildServer(MODERN.sdk, []), options)).toThrow(message);
});

const serve = (items, policy) =>
  connect(
    MODERN.serve(() => guard(buildServer(MODERN.sdk, items), policy)),
    { modern: true },
  );

test('the most specific key wins, field by field and in any order, and tags add up', async () => {
  const keys = Object.entries({
    billing_export: { capability: 'exact' },
    'billing_*': { capability: 'prefix', tier: 'write', tags: ['money'] },
    '*': { capability: 'any', tier: 'read', tags: ['all'] },
  });
  for (const ordered of [keys, keys.toReversed()]) {
    const seen = [];
    const visible = ({ name, capability, tier, tags }) => seen.push([name, capability, tier, ...tags].join(' ')) > 0;
    await serve(
      ['billing_export', 'billing_list', 'search'].map((name) => tool(name)),
      { items: Object.fromEntries(ordered), tools: { visible } },
    );
    expect(seen).toEqual([
      'billing_export exact write money all',
      'billing_list prefix write money all',
      'search any read all',
    ]);
  }
});

test("a prompt's key is no near miss of a tool's name, and `items` holds for get-site-info", async () => {
  const items = { report: { capability: 'staff' }, 'get-site-info': { capability: 'staff' } };
  expect(await (await serve([tool('reports'), prompt('report')], { items, siteInfo: true })).tools()).toEqual([
    'reports',
  ]);
});

test('a near miss that is switched off before any server exists withholds the tool that was meant', async () => {
  const log = [];
  const rules = createGuard({ store: memoryStore(), log: ({ message }) => log.push(message) });
  await rules.setEnabled('billing-export', false);
  const viewer = await serve([tool('billing_export'), tool('search')], rules);
  expect([await viewer.tools(), codeOf(await viewer.call('billing_export'))]).toEqual([
    ['search'],
    'ability_not_public_mcp',
  ]);
  expect(log).toEqual([expect.stringContaining('Did you mean "billing_export"?')]);
  await rules.reset();
  expect(await viewer.tools()).toHaveLength(2);
});

test('a second guard without an id is refused on the same store', () => {
  const store = memoryStore();
  createGuard({ store });
  expect(() => createGuard({ store })).toThrow('Give this one an "id"');
});

test('a new policy keeps the items unless it has its own', async () => {
  const [{ sdk, serve }] = WITH_SESSIONS;
  const rules = createGuard({ items: { purge: { capability: 'ops' } }, store: memoryStore() });
  const client = await connect(serve(() => guard(buildServer(sdk, [tool('purge'), tool('open')]), rules)));
  await rules.setPolicy({ tools: { deny: ['open'] } });
  expect(await client.tools()).toEqual([]);
  await rules.setPolicy({ items: {} });
  expect(await client.tools()).toEqual(['purge', 'open']);
});
