import { setTimeout } from 'node:timers/promises';
import { memoryStore } from '@mcp-exposure/adapter';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { ability, codeOf, serve } from './harness.js';

const args = { post_id: 12, change: { title: 'approved', tags: [{ a: 1, b: 2 }, 'x'] } };

function site(options = {}, definition = {}) {
  const runs = [];
  const handler = (input) => ({ count: runs.push(input) });
  const served = serve((registry) => {
    for (const name of ['a/edit', 'a/other'])
      registry.ability(ability(name, { confirm: true, handler, ...definition }));
  }, options);
  const token = async (given = args) =>
    (await served.alice.call('a-edit', given)).result.structuredContent.confirm_token;
  return { ...served, runs, token };
}

test('a preview runs nothing, and its token runs the call once, whatever the order of keys', async () => {
  const { alice, runs, token, log } = site();
  const confirm_token = await token();
  expect(runs).toEqual([]);
  const reordered = { confirm_token, change: { tags: [{ b: 2, a: 1 }, 'x'], title: 'approved' }, post_id: 12 };
  const answers = await Promise.all(Array.from({ length: 20 }, () => alice.call('a-edit', reordered)));
  expect(answers.map(codeOf).filter((code) => code !== 'confirmation_invalid')).toEqual([undefined]);
  expect(runs).toEqual([args]);
  expect(log.map(({ message }) => message)).toEqual([
    'alice previewed a/edit on #12.',
    'alice confirmed a/edit on #12.',
  ]);
});

test.each([
  ['a-edit', { ...args, change: { ...args.change, title: 'something else' } }],
  ['a-edit', { ...args, change: { ...args.change, tags: args.change.tags.toReversed() } }],
  ['a-edit', { ...args, post_id: '12' }],
  ['a-edit', { ...args, force: true }],
  ['a-other', args],
])('a token does not confirm %s with %j, and is then spent', async (tool, altered) => {
  const { alice, runs, token } = site();
  const confirm_token = await token();
  expect(codeOf(await alice.call(tool, { ...altered, confirm_token }))).toBe('confirmation_mismatch');
  expect(codeOf(await alice.call('a-edit', { ...args, confirm_token }))).toBe('confirmation_invalid');
  expect(runs).toEqual([]);
});

test('another principal, site or server can neither use a token nor burn it', async () => {
  const store = memoryStore();
  const { alice, bob, as, runs, token } = site({ store, principals: { twin: { id: 'alice', siteId: 'two' } } });
  const confirm_token = await token();
  for (const other of [bob, as('twin'), site({ store, id: 'other' }).alice]) {
    expect(codeOf(await other.call('a-edit', { ...args, confirm_token }))).toBe('confirmation_invalid');
  }
  await alice.execute('a/edit', { ...args, confirm_token });
  expect(runs).toEqual([args]);
});

test('tokens expire, and the oldest go when there are too many', async () => {
  const expiring = site({ limits: { tokenMs: 1 } });
  const old = await expiring.token();
  await setTimeout(20);
  expect(codeOf(await expiring.alice.call('a-edit', { ...args, confirm_token: old }))).toBe('confirmation_invalid');

  const crowded = site({ store: memoryStore({ maxTokens: 1 }) });
  const [first] = [await crowded.token(), await crowded.token()];
  expect(codeOf(await crowded.alice.call('a-edit', { ...args, confirm_token: first }))).toBe('confirmation_invalid');
});

const closed = { type: 'object', properties: { id: { type: 'integer' } }, additionalProperties: false };
test.each([
  ['a strict object', z.strictObject({ id: z.int() })],
  ['a union', z.union([z.strictObject({ id: z.int() }), z.strictObject({ slug: z.string() })])],
  ['a reference', { $ref: '#/$defs/post', $defs: { post: closed } }],
])('the advertised schemas admit the token and the preview, for %s', async (_, input) => {
  const confirm = ({ id }) => `Deletes ${id}`;
  const { alice } = site({}, { input, confirm, output: z.strictObject({ count: z.int() }) });
  const { inputSchema, outputSchema } = (await alice.request('tools/list')).result.tools.at(-1);
  const fits = (schema, value) => new Ajv2020({ strict: false }).validate(schema, value);

  const preview = (await alice.call('a-edit', { id: 1 })).result.structuredContent;
  expect(preview).toMatchObject({ requires_confirmation: true, preview: 'Deletes 1', expires_in_seconds: 900 });
  const confirming = { id: 1, confirm_token: preview.confirm_token };
  const result = (await alice.call('a-edit', confirming)).result.structuredContent;
  expect(result).toEqual({ count: 1 });
  expect([fits(inputSchema, confirming), fits(outputSchema, preview), fits(outputSchema, result)]).toEqual([
    true,
    true,
    true,
  ]);
  expect([fits(inputSchema, { id: 1, other: 1 }), fits(outputSchema, {})]).toEqual([false, false]);
});
