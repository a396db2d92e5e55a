import { content } from '@mcp-exposure/adapter';
import { expect, test } from 'vitest';
import { ability, codeOf, serve } from './harness.js';

function library(resources) {
  const { alice } = serve(
    (registry) => {
      registry.resource({ uri: 'doc://help/secret', name: 'secret', tags: ['staff'], handler: () => 'the secret' });
      registry.resource({ uri: 'img://logo', name: 'logo', mimeType: 'image/png', handler: () => Uint8Array.of(1, 2) });
      registry.template({
        uriTemplate: 'doc://{area}/{+path}',
        name: 'doc',
        complete: { area: () => ['help', 'ops'], path: () => Array.from({ length: 150 }, (_, n) => `page-${n}`) },
        handler: ({ area, path }) => (path === 'gone' ? undefined : `${area}:${path}`),
      });
    },
    { policy: { resources } },
  );
  const read = async (uri) => {
    const { result, error } = await alice.request('resources/read', { uri });
    return result ? (result.contents[0].text ?? result.contents[0].blob) : error.message.replace(uri, 'URI');
  };
  const ref = { type: 'ref/resource', uri: 'doc://{area}/{+path}' };
  const complete = async (name) =>
    (await alice.request('completion/complete', { ref, argument: { name, value: '' } })).result.completion;
  return { read, complete };
}

test('a resource is text, bytes or not found, and variables are decoded', async () => {
  const { read } = library();
  expect(await read('DOC://help/x/../secret')).toBe('the secret');
  expect(await read('img://logo')).toBe('AQI=');
  expect(await read('doc://help/a%20b/c')).toBe('help:a b/c');
  expect(await read('doc://help/gone')).toBe('Resource not found: URI');
});

test("a template's permission decides each URI for reads, lists, suggestions and subscriptions", async () => {
  const { alice } = serve((registry) =>
    registry.template({
      uriTemplate: 'card://of/{name}',
      name: 'card',
      permission: ({ name }, { principal }) => name === principal.id,
      list: () => ['alice', 'bob'].map((name) => ({ uri: `card://of/${name}`, name })),
      complete: { name: () => ['alice', 'bob'] },
      handler: ({ name }) => name,
    }),
  );
  const session = await alice.open();
  for (const method of ['resources/read', 'resources/subscribe']) {
    expect((await session.request(method, { uri: 'card://of/alice' })).error).toBeUndefined();
    expect((await session.request(method, { uri: 'card://of/bob' })).error.message).toBe(
      'Resource not found: card://of/bob',
    );
  }
  expect((await alice.request('resources/list')).result.resources).toEqual([{ uri: 'card://of/alice', name: 'alice' }]);
  const completing = { ref: { type: 'ref/resource', uri: 'card://of/{name}' }, argument: { name: 'name', value: '' } };
  expect((await alice.request('completion/complete', completing)).result.completion.values).toEqual(['alice']);
});

test.each([
  'doc://ops/plan',
  'DOC://ops/plan',
  'doc://o\tps/plan',
  'doc://%6Fps/plan',
  'doc://ops%2Fplan/x',
  'doc://help/..%2Fops%2Fplan',
  'doc://help/%2Fetc',
  'doc://help/private/../private/x',
  'doc://help/%70rivate/x',
  'doc://help/a/..%5Cb',
  'doc://help/%E0%A4%A',
  `doc://help/${'a'.repeat(3000)}`,
])('a template does not serve %j past a deny rule', async (uri) => {
  expect(await library({ deny: ['doc://ops/*', 'doc://help/private/*'] }).read(uri)).toBe('Resource not found: URI');
});

test('allowing a template allows its URIs', async () => {
  expect(await library({ allow: ['doc://{area}/{+path}'] }).read('doc://help/a')).toBe('help:a');
});

test('completions leave out what leads to a denied URI, and stop at 100', async () => {
  const { complete } = library({ deny: ['doc://ops/*'] });
  expect(await complete('area')).toEqual({ values: ['help'], total: 1, hasMore: false });
  expect(await complete('path')).toMatchObject({ values: { length: 100 }, total: 150, hasMore: true });
  expect((await complete('toString')).values).toEqual([]);
});

test('a prompt gets its declared arguments, and refuses without a required one', async () => {
  const { alice } = serve((registry) =>
    registry.prompt({
      name: 'p',
      arguments: { a: { required: true }, b: {} },
      handler: (input) => JSON.stringify(input),
    }),
  );
  const { result } = await alice.request('prompts/get', { name: 'p', arguments: { a: '1', c: '3' } });
  expect(result.messages).toEqual([{ role: 'user', content: { type: 'text', text: '{"a":"1"}' } }]);
  expect(codeOf(await alice.request('prompts/get', { name: 'p' }))).toBe('invalid_input');
});

test('a result loses what a gate or a permission refuses, also in the envelope of the execute tool', async () => {
  const blocks = ['card://of/alice', 'card://of/bob', 'doc://pay'].flatMap((uri) => [
    { type: 'resource_link', uri, name: 'link' },
    { type: 'resource', resource: { uri, text: 'copy' } },
  ]);
  const { as } = serve((registry) => {
    registry.resource({ uri: 'doc://pay', name: 'pay', capability: 'payroll', handler: () => 'pay' });
    registry.template({
      uriTemplate: 'card://of/{name}',
      name: 'card',
      permission: ({ name }, { principal }) => name === principal.id,
      handler: ({ name }) => name,
    });
    registry.ability(ability('card/find', { handler: () => content(blocks) }));
  });
  const alice = as('alice', { modern: true });
  expect((await alice.call('card-find')).result.content).toEqual(blocks.slice(0, 2));
  const { result } = await alice.execute('card/find');
  expect(result.structuredContent.data).toEqual(blocks.slice(0, 2));
  expect(JSON.stringify(result)).not.toMatch(/bob|pay/);
});
