import { content, currentServer, memoryStore } from '@mcp-exposure/adapter';
import * as sdk1 from '@mcp-exposure/adapter/sdk1';
import * as sdk2 from '@mcp-exposure/adapter/sdk2';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { ability, codeOf, DISCOVER, messagesOf, serve } from './harness.js';

const one = (definition, options = {}) => serve((registry) => registry.ability(ability('a/b', definition)), options);
const text = (value) => ({ type: 'text', text: value });
const IMAGE = { type: 'image', data: 'AAAA', mimeType: 'image/png' };

test("a handler's error result stays one, directly and through execute, whatever the output schema", async () => {
  const failure = { isError: true, content: [text('The card has expired.')] };
  const { alice } = one({ output: z.object({ id: z.int() }), handler: () => failure });
  expect([(await alice.call('a-b')).result, (await alice.execute('a/b')).result]).toEqual([failure, failure]);
});

test('execute passes images on as blocks, and keeps their bytes out of its JSON', async () => {
  const { alice } = one({ handler: () => content([text('A chart.'), IMAGE]) });
  const structuredContent = { success: true, data: [text('A chart.')] };
  expect((await alice.execute('a/b')).result).toEqual({
    content: [text(JSON.stringify(structuredContent)), text('A chart.'), IMAGE],
    structuredContent,
    isError: false,
  });
});

describe.each([sdk1, sdk2])('on SDK %$', ({ createHttpHandler: bind }) => {
  test.each([
    ['JSON Schema', { type: 'object', properties: { constructor: { type: 'string' } }, required: ['constructor'] }],
    ['zod', z.object({ constructor: z.string() })],
  ])('an argument named `constructor` passes %s', async (_, input) => {
    const { alice } = one({ input, handler: (given) => given.constructor }, { bind });
    expect((await alice.call('a-b', { constructor: 'Lotus' })).result.content).toEqual([text('Lotus')]);
    expect((await alice.execute('a/b', { constructor: 'Lotus' })).result.structuredContent.data).toBe('Lotus');
    expect(codeOf(await alice.call('a-b'))).toBe('invalid_input');
  });

  test.each([
    ['2025-06-18', ['resource_link', 'audio']],
    ['2025-03-26', ['text', 'audio']],
    ['2024-11-05', ['text', 'text']],
  ])('a client of %s gets only the blocks that it knows', async (version, types) => {
    const blocks = [
      { type: 'resource_link', uri: 'https://example.com/a', name: 'a' },
      { ...IMAGE, type: 'audio' },
    ];
    const { alice, registry } = one({ handler: () => content(blocks) }, { bind });
    registry.prompt({ name: 'p', handler: () => blocks.map((block) => ({ role: 'user', content: block })) });
    const options = { headers: { 'mcp-protocol-version': version } };
    const { result } = await alice.call('a-b', {}, options);
    const { messages } = (await alice.request('prompts/get', { name: 'p' }, options)).result;
    expect(result.content.map(({ type }) => type)).toEqual(types);
    expect(messages.map((message) => message.content)).toEqual(result.content);
    expect(JSON.stringify(result)).toContain('https://example.com/a');
  });
});

test("a refusal's JSON-RPC code is outside the reserved range", async () => {
  const { alice, server, registry } = one({});
  registry.prompt({ name: 'p', handler: () => '' });
  await server.setPaused(true);
  expect((await alice.request('prompts/get', { name: 'p' })).error).toMatchObject({
    code: -31000,
    data: { code: 'paused' },
  });
});

test('progress only rises', async () => {
  const { alice } = one({ handler: (_, { progress }) => void [1, 1, 0, 2].map((done) => progress(done)) });
  const messages = await messagesOf(await alice.send('tools/call', { name: 'a-b', _meta: { progressToken: 1 } }));
  expect(messages.map(({ params }) => params?.progress)).toEqual([1, 2, undefined]);
});

test('a token is void once its preview would differ', async () => {
  const rows = [1];
  const handler = vi.fn();
  const { alice } = one({ confirm: () => ({ rows }), handler });
  const { confirm_token } = (await alice.call('a-b')).result.structuredContent;
  rows.push(2, 3);
  expect(codeOf(await alice.call('a-b', { confirm_token }))).toBe('confirmation_mismatch');
  expect(handler).not.toHaveBeenCalled();
});

describe('a question', () => {
  const FORM = {
    method: 'elicitation/create',
    params: { message: '?', requestedSchema: { type: 'object', properties: {} } },
  };
  const LINK = { method: 'elicitation/create', params: { mode: 'url', message: '?', url: 'https://example.com' } };
  const TOOLS = { method: 'sampling/createMessage', params: { messages: [], maxTokens: 1, tools: [] } };

  test.each([
    [LINK, { elicitation: {} }, { elicitation: { url: {} } }],
    [FORM, { elicitation: { url: {} } }, { elicitation: {} }],
    [TOOLS, { sampling: {} }, { sampling: { tools: {} } }],
  ])('%j is not sent to a client with %j', async (question, lacking, needed) => {
    const { as } = one({ handler: (_, { ask }) => ask('q', question) });
    const call = (capabilities) => as('alice', { modern: true, capabilities }).call('a-b');
    const { error } = await call(lacking);
    expect(error).toMatchObject({ code: -32021, data: { requiredCapabilities: needed } });
    expect((await call(error.data.requiredCapabilities)).result.inputRequests).toEqual({ q: question });
    const session = await as('alice', { capabilities: lacking }).open();
    expect(codeOf(await session.call('a-b'))).toBe('client_capability_missing');
  });

  function asking(limits = {}) {
    const seen = [];
    async function interceptor({ resumed }, next) {
      seen.push(resumed ? 'resumed' : 'began');
      const result = await next().catch((error) => ({ failed: error.code }));
      seen.push(result);
      return { ...result, secret: undefined };
    }
    async function handler(_, { ask }) {
      const answers = [await ask('a', FORM), await ask('b', FORM)];
      return { answers: answers.map(({ action }) => action), secret: currentServer().id };
    }
    const { as } = one({ handler }, { interceptors: [interceptor], limits });
    const alice = as('alice', { modern: true, capabilities: { elicitation: {} } });
    const answer = ({ result }, key) =>
      alice.request('tools/call', {
        name: 'a-b',
        arguments: {},
        requestState: result.requestState,
        inputResponses: { [key]: { action: 'accept' } },
      });
    return { seen, alice, answer };
  }

  test('leaves interceptors with one call, whose final result they can still change', async () => {
    const { seen, alice, answer } = asking();
    const { result } = await answer(await answer(await alice.call('a-b'), 'a'), 'b');
    expect(result.structuredContent).toEqual({ answers: ['accept', 'accept'] });
    expect(seen).toEqual(['began', { answers: ['accept', 'accept'], secret: 'test' }]);
  });

  test('that is never answered ends the call for its interceptors', async () => {
    const { seen, alice } = asking({ tokenMs: 5 });
    await alice.call('a-b');
    await vi.waitFor(() => expect(seen).toEqual(['began', { failed: 'client_did_not_answer' }]), 20_000);
  });

  test("that is answered in another process passes that process's interceptors", async () => {
    const store = memoryStore();
    const definition = { handler: (_, { ask }) => ask('a', FORM) };
    const client = { modern: true, capabilities: { elicitation: {} } };
    const { requestState } = (await one(definition, { store }).as('alice', client).call('a-b')).result;
    const interceptors = [async ({ resumed }, next) => ({ ...(await next()), resumed })];
    const again = { name: 'a-b', arguments: {}, requestState, inputResponses: { a: { action: 'decline' } } };
    const { result } = await one(definition, { store, interceptors }).as('alice', client).request('tools/call', again);
    expect(result.structuredContent).toEqual({ action: 'decline', resumed: true });
  });
});

describe('registration', () => {
  test('lists the title, icons and _meta of every kind', async () => {
    const shown = { title: 'Title', icons: [{ src: 'https://example.com/a.png' }], _meta: { 'com.example/ui': 1 } };
    const { alice, registry } = one(shown);
    const rest = { ...shown, name: 'n', handler: () => '' };
    registry.prompt(rest);
    registry.resource({ ...rest, uri: 'app://a' });
    registry.template({ ...rest, uriTemplate: 'app://b/{c}' });
    for (const method of ['tools', 'prompts', 'resources', 'resources/templates']) {
      const list = Object.values((await alice.request(`${method}/list`)).result).find(Array.isArray);
      expect(list.at(-1), method).toMatchObject(shown);
    }
  });

  test('shows a category only to a caller who can discover one of its abilities', async () => {
    const { alice, registry } = one({ category: 'shop' });
    const shop = { name: 'shop', label: 'Shop', description: 'Orders and stock.' };
    for (const category of [shop, { name: 'payroll', label: 'Payroll' }]) registry.category(category);
    registry.ability(ability('a/pay', { category: 'payroll', capability: 'staff' }));
    expect((await alice.call(DISCOVER)).result.structuredContent).toMatchObject({
      abilities: [{ name: 'a/b', category: 'shop' }],
      categories: [shop],
    });
    expect(() => registry.category(shop)).toThrow('twice');
  });

  test.each([
    ['app://find{?q,page}', 'app://find', {}],
    ['app://find{?q,page}', 'app://find?page=2&q=a%20b/c', { q: 'a b/c', page: '2' }],
    ['app://{area}/x{?q}', 'app://é/x?q=é', { area: 'é', q: 'é' }],
    ['app://find{?q}', 'app://find?other=1', undefined],
    ['app://find{?q}', 'app://find?q=1&q=2', undefined],
    ['app://find{?q}', 'app://find?q=../a', undefined],
    ['app://a/{area}{?q}', 'app://a/b?area=c', undefined],
    ['app://bücher/größe {id}', 'app://bücher/größe 7', { id: '7' }],
    ['app://a/größe/{id}', 'app://a/gr%c3%b6%c3%9fe/7', { id: '7' }],
    ['https://bücher.example/{id}', 'https://bücher.example/7', { id: '7' }],
    ['https://{+rest}', 'https://example.com/a', { rest: 'example.com/a' }],
    ['app://host:{port}/é', 'app://host:80/é', { port: '80' }],
  ])('the template %s reads %s as %j', async (uriTemplate, uri, variables) => {
    const { alice } = serve((registry) =>
      registry.template({ uriTemplate, name: 't', handler: (given) => JSON.stringify(given) }),
    );
    const { result } = await alice.request('resources/read', { uri });
    expect(result && JSON.parse(result.contents[0].text)).toEqual(variables);
  });

  const marked = (header, type = 'string') => ({ type, 'x-mcp-header': header });
  const input = (properties) => ({ input: { type: 'object', properties } });
  test.each([
    ...['capability', 'tier', 'permission', 'confirm', 'when'].map((key) => [
      { [key]: undefined },
      `"${key}" is undefined`,
    ]),
    [{ permission: false }, '"permission" is false'],
    [{ capability: '' }, '"capability" is ""'],
    [{ when: async () => true }, 'must not be async'],
    [{ icons: ['a.png'] }, '"icons"'],
    [{ input: { $schema: 'http://json-schema.org/draft-04/schema#' } }, /dialect ".*draft-04.*" is not supported/],
    [input({ a: marked('') }), 'no HTTP field name'],
    [input({ a: marked('A\r\nB') }), 'no HTTP field name'],
    [input({ a: marked('Region'), b: marked('region') }), 'used twice'],
    [input({ a: marked('A', 'number') }), 'a string, an integer or a boolean'],
    [input({ a: { type: 'array', items: marked('A') } }), '"properties" alone'],
    [input({ a: { anyOf: [{ properties: { b: marked('B') } }] } }), '"properties" alone'],
  ])('refuses %o', (definition, message) => {
    expect(() => one(definition)).toThrow(message);
  });

  test('takes a nested mark, a property named like one, and any spelling of a dialect', async () => {
    const { input: schema } = input({ a: { properties: { b: marked('B') } }, 'x-mcp-header': { type: 'string' } });
    const { alice } = one({ input: { ...schema, $schema: 'https://json-schema.org/draft-07/schema' } });
    expect(codeOf(await alice.call('a-b', { a: { b: 1 } }))).toBe('invalid_input');
  });
});
