import { content, createRegistry, defineServer, Refusal } from '@mcp-exposure/adapter';
import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { ability, codeOf, GET_INFO, latch, serve } from './harness.js';

const handler = () => 'text';

describe('a bad definition is an error that names it', () => {
  test.each([
    [[ability('a/b'), ability('a/b')], 'Ability "a/b" is registered twice'],
    [[ability('a-b/c'), ability('a/b-c')], 'Abilities "a-b/c" and "a/b-c" both map to the tool name "a-b-c"'],
    [[ability('get/site-info')], '"get/site-info" maps to "get-site-info", which is a built-in'],
    [[ability('Shop')], 'Ability "Shop" must be named namespace/name'],
    [[ability('a/b', { toolName: 'a b' })], 'Ability "a/b" has the tool name "a b"'],
    [[ability('a/b', { tier: 'root' })], 'Ability "a/b" has the unknown tier "root"'],
    [[ability('a/b', { capabilty: 'x' })], 'Ability "a/b" has the unknown key "capabilty"'],
    [[ability('a/b', { annotations: { readonly: true } })], '"annotations" has the unknown key "readonly"'],
    [[ability('a/b', { tags: 'admin' })], 'Ability "a/b": "tags" must be an array'],
    [[ability('a/b', { handler: undefined })], 'Ability "a/b" needs a handler'],
    [[ability('a/b', { input: { type: 'objekt' } })], 'Ability "a/b" has a bad input schema'],
    [[ability('a/b', { input: z.string() })], 'bad input schema: it must describe an object'],
    [[ability('a/b', { input: { id: z.string() } })], 'Wrap fields in z.object()'],
    [[ability('a/b', { input: { properties: { a: { $ref: '#/nowhere' } } } })], '"a/b" has a bad input schema'],
    [[ability('a/b', { input: { properties: { a: { pattern: '(' } } } })], '"a/b" has a bad input schema'],
    [[ability('a/b', { input: { properties: { a: { enum: [] } } } })], '"a/b" has a bad input schema'],
    [[ability('a/b', { output: z.object({ at: z.date() }) })], 'Ability "a/b" has a bad output schema'],
    [[ability('a/b', { confirm: true, input: z.object({ confirm_token: z.string() }) })], 'confirm_token is reserved'],
  ])('ability %#', (definitions, message) => {
    expect(() => definitions.forEach(createRegistry().ability)).toThrow(message);
  });

  test('prompts, resources and templates', () => {
    const registry = createRegistry();
    registry.prompt({ name: 'p', handler });
    registry.resource({ uri: 'app://a/b', name: 'r', handler });
    expect(() => registry.prompt({ name: 'p', handler })).toThrow('Prompt "p" is registered twice');
    expect(() => registry.prompt({ name: '__proto__', handler })).toThrow('needs another name');
    expect(() => registry.resource({ uri: 'APP://a/x/../b', name: 'r', handler })).toThrow(
      '"app://a/b" is registered twice',
    );
    expect(() => registry.resource({ uri: 'notes', name: 'r', handler })).toThrow('"notes" needs a URI with a scheme');
    for (const uriTemplate of ['app://{?q}/x', 'app://{a}{b}', 'app://{+a}/{b}', 'app://plain', 'app://{a}/{']) {
      expect(() => registry.template({ uriTemplate, name: 't', handler })).toThrow(`"${uriTemplate}" is not supported`);
    }
  });

  test.each([
    [
      { policy: { tools: { deny: ['a'], visible: () => true } } },
      'tools policy has both patterns and a "visible" function',
    ],
    [{ policy: { prompts: { visible: undefined } } }, '"visible" must be a function'],
    [{ policy: { tools: () => true } }, 'the tools policy must be an object'],
    [{ policy: { tools: { deny: 'admin*' } } }, '"deny" must be an array of strings'],
    [{ policy: { tool: {} } }, 'the policy has the unknown key "tool"'],
    [{ policy: { tier: 'all' } }, 'Server "s" has the unknown tier "all"'],
    [{ policy: { disclosure: 'hide' } }, 'unknown disclosure "hide"'],
    [{ route: 'mcp' }, 'must start with "/"'],
    [{ pageSize: 0 }, '"pageSize" must be a whole number'],
    [{ registry: {} }, 'made by createRegistry()'],
  ])('server %#', (options, message) => {
    expect(() => defineServer({ id: 's', registry: createRegistry(), ...options })).toThrow(message);
  });

  test('an HTTP handler', () => {
    const registry = createRegistry();
    const [a, b, again] = [{ id: 'a' }, { id: 'b' }, { id: 'a', route: '/x' }].map((o) =>
      defineServer({ ...o, registry }),
    );
    const authenticate = () => undefined;
    expect(() => createHttpHandler([a, b], { authenticate })).toThrow('"a" and "b" both have the route /mcp');
    expect(() => createHttpHandler([a, again], { authenticate })).toThrow('Two servers have the id "a"');
    expect(() => createHttpHandler(a, {})).toThrow('needs an "authenticate" function');
    expect(() => createHttpHandler(a, { authenticate, allowedHosts: ['https://a.example'] })).toThrow('Write it like');
  });
});

describe('registration', () => {
  test('nothing is served by default, and only a read-only ability is at the read tier', async () => {
    const { alice } = serve(
      (registry) => {
        registry.ability({ name: 'a/plain', description: '', annotations: { readOnlyHint: true }, handler });
        registry.ability(ability('a/unmarked', { annotations: undefined }));
      },
      { siteInfo: false },
    );
    expect(await alice.tools()).toHaveLength(3);
    expect(await alice.abilities()).toEqual([]);
    expect(codeOf(await alice.call('a-unmarked'))).toBe('tier_denied');
  });

  test('a condition is asked once, and an item that fails it does not exist', async () => {
    let asked = 0;
    const { alice } = serve((registry) => {
      registry.ability(ability('a/on', { when: () => ++asked === 1 }));
      registry.ability(ability('a/off', { when: false }));
    });
    expect(await alice.abilities()).toEqual(['a/on']);
    expect(await alice.counts()).toMatchObject({ total: 5, visible: 5 });
    expect(asked).toBe(1);
  });

  test('the first requests after a lazy start wait for it, and are gated', async () => {
    const loaded = latch();
    let loads = 0;
    const { alice } = serve(
      (registry) =>
        registry.lazy(async (late) => {
          loads++;
          late.ability(ability('a/needs', { capability: 'manage' }));
          await loaded.opened;
          late.ability(ability('a/off'));
        }),
      { policy: { disabled: ['a/off'] } },
    );
    const first = Promise.all([alice.call('a-needs'), alice.call('a-off')]);
    setImmediate(loaded.open);
    expect((await first).map(codeOf)).toEqual(['capability_denied', 'tool_disabled']);
    expect(loads).toBe(1);
  });

  test('a lazy registration that fails serves none of its items, and is tried again', async () => {
    let attempts = 0;
    const { alice, log } = serve((registry) =>
      registry.lazy((late) => {
        late.ability(ability('a/b'));
        if (++attempts === 1) throw new Error('database password rejected');
      }),
    );
    const refused = await alice.call('a-b');
    expect(codeOf(refused)).toBe('internal_error');
    expect(JSON.stringify(refused)).not.toContain('password');
    expect(log[0].error.message).toBe('database password rejected');
    expect((await alice.call('a-b')).result.structuredContent).toEqual({ ran: 'a/b' });
  });
});

describe('schemas and results', () => {
  const echo = (input) => input;
  const bare = {
    '~standard': {
      version: 1,
      vendor: 'own',
      validate: (v) => (v.n > 0 ? { value: v } : { issues: [{ message: 'too small', path: [{ key: 'n' }] }] }),
    },
  };
  const json = { type: 'object', properties: { n: { type: 'integer', minimum: 1, default: 7 } } };

  test.each([
    ['JSON Schema', json],
    ['draft-07', { $schema: 'http://json-schema.org/draft-07/schema#', ...json }],
    ['zod', z.object({ n: z.int().min(1).default(7) })],
    ['a bare Standard Schema', bare],
  ])('%s validates input', async (_, input) => {
    const { alice } = serve((registry) => registry.ability(ability('a/b', { input, handler: echo })));
    expect((await alice.call('a-b', { n: 2 })).result.structuredContent).toEqual({ n: 2 });
    const refused = await alice.call('a-b', { n: 0 });
    expect([codeOf(refused), refused.result.content[0].text]).toEqual(['invalid_input', expect.stringContaining('/n')]);
    if (input !== bare) expect((await alice.call('a-b')).result.structuredContent).toEqual({ n: 7 });
  });

  test('a schema that cannot convert itself advertises the one given', async () => {
    const { alice } = serve((registry) =>
      registry.ability(ability('a/b', { input: bare, advertise: { input: json } })),
    );
    expect((await alice.call(GET_INFO, { ability_name: 'a/b' })).result.structuredContent.input_schema).toEqual(json);
  });

  test('a result that is not an object travels under "result", as advertised', async () => {
    const node = z.object({
      get children() {
        return z.array(node);
      },
    });
    const { alice } = serve((registry) =>
      registry.ability(ability('a/b', { output: z.array(node), handler: () => [{ children: [{ children: [] }] }] })),
    );
    const { outputSchema } = (await alice.request('tools/list')).result.tools.at(-1);
    const { structuredContent } = (await alice.call('a-b')).result;
    expect(structuredContent).toEqual({ result: [{ children: [{ children: [] }] }] });
    expect(new Ajv2020().validate(outputSchema, structuredContent)).toBe(true);
    expect(new Ajv2020().validate(outputSchema, { result: [{ children: [1] }] })).toBe(false);
  });

  test('content blocks pass through, and data that looks like them does not', async () => {
    const image = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
    const { alice } = serve((registry) => {
      registry.ability(ability('a/image', { handler: () => content([image], { width: 1 }) }));
      registry.ability(ability('a/echo', { handler: echo }));
    });
    expect((await alice.call('a-image')).result).toMatchObject({ content: [image], structuredContent: { width: 1 } });
    expect((await alice.call('a-echo', { blocks: [image] })).result.content[0].type).toBe('text');
  });

  test.each([
    ['throws', { handler: () => Promise.reject(new Error('secret at db.ts:12')) }],
    ['breaks its output schema', { output: z.strictObject({}), handler: () => ({ secret: 1 }) }],
    ['returns what JSON cannot hold', { handler: () => ({ secret: 1n }) }],
    ['returns a block that MCP does not have', { handler: () => content([{ type: 'secret' }]) }],
  ])('when a handler %s, only the log says why', async (_, definition) => {
    const { alice, log } = serve((registry) => registry.ability(ability('a/b', definition)));
    const answer = await alice.call('a-b');
    expect(codeOf(answer)).toBe('internal_error');
    expect(JSON.stringify(answer)).not.toMatch(/secret|BigInt|\.ts/);
    expect(log).toMatchObject([{ event: 'request_failed', error: expect.any(Error) }]);
  });

  test('a log that throws falls back to one line on stderr, and the caller is still answered', async () => {
    const stderr = vi.spyOn(console, 'error').mockImplementation(() => undefined);
    onTestFinished(() => stderr.mockRestore());
    const fail = () => {
      throw new Error('first\nsecond');
    };
    const { alice } = serve((registry) => registry.ability(ability('a/b', { handler: fail })), { log: fail });
    expect(codeOf(await alice.call('a-b'))).toBe('internal_error');
    expect(stderr.mock.calls).toEqual([[expect.stringMatching(/^\{.*first\\nsecond.*\}$/)]]);
  });

  test('a Refusal reaches the caller with its code, from a tool and from a prompt', async () => {
    const refuse = () => Promise.reject(new Refusal('out_of_stock', 'None left.'));
    const { alice } = serve((registry) => {
      registry.ability(ability('a/b', { handler: refuse }));
      registry.prompt({ name: 'p', handler: refuse });
    });
    expect((await alice.call('a-b')).result).toEqual({
      content: [{ type: 'text', text: 'None left.' }],
      isError: true,
      _meta: { 'mcp-exposure/error': { code: 'out_of_stock' } },
    });
    expect((await alice.request('prompts/get', { name: 'p' })).error).toMatchObject({ data: { code: 'out_of_stock' } });
  });
});
