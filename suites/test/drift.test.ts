import fc from 'fast-check';
import { expect, test } from 'vitest';
import { driftOf } from '../src/listing/drift.js';

const taking = (x, more = {}) => ({ inputSchema: { type: 'object', properties: { x }, ...more } });
const text = { type: 'string' };
const tree = (more = {}) => ({
  inputSchema: {
    $ref: '#/$defs/node',
    $defs: { node: { properties: { children: { items: { $ref: '#/$defs/node' } }, ...more } } },
  },
});

test.each([
  [taking({ enum: ['a'] }), taking({ enum: ['b', 'a'] }), 'parameter x: enum gains "b"'],
  [taking({ const: 'a', ...text }), taking(text), 'parameter x: any value is allowed, not only "a"'],
  [taking({ type: 'integer' }), taking({ type: 'number' }), 'parameter x: type was "integer", and is "number"'],
  [taking(text), taking({ type: ['string', 'array'] }), 'parameter x: type was "string", and is "array"'],
  [taking({ maximum: 10 }), taking({ maximum: 99 }), 'parameter x: maximum was 10, and is 99'],
  [taking({ minLength: 3 }), taking({}), 'parameter x: minLength was 3, and is none'],
  [taking({ pattern: '^a' }), taking({}), 'parameter x: pattern was "^a", and is none'],
  [taking(text, { required: ['x'] }), taking(text), 'parameter x: is no longer required'],
  [taking(text, { additionalProperties: false }), taking(text), 'parameter *: was refused, and is allowed'],
  [taking({ items: { enum: [1] } }), taking({ items: { enum: [1, 2] } }), 'parameter x[]: enum gains 2'],
  [taking({ properties: {} }), taking({ properties: { title: text } }), 'new parameter x.title'],
  [taking(text), taking(text, { allOf: [{ properties: { owner: text } }] }), 'new parameter owner'],
  [taking(text), taking(text, { anyOf: [{}, { properties: { owner: text } }] }), 'new parameter owner'],
  [
    taking({ anyOf: [{ ...text, enum: ['a'] }, { type: 'null' }] }),
    taking({ anyOf: [{ type: 'null' }, { ...text, enum: ['a', 'b'] }] }),
    'parameter x: enum gains "b"',
  ],
  [tree(), tree({ owner: text }), 'new parameter owner'],
  [{ outputSchema: { properties: {} } }, { outputSchema: { properties: { pay: text } } }, 'new output field pay'],
  [{ arguments: [] }, { arguments: [{ name: 'tenant' }] }, 'new argument tenant'],
  [
    { annotations: { readOnlyHint: true } },
    { annotations: { readOnlyHint: false } },
    'readOnlyHint was true, and is false',
  ],
  [{ annotations: { destructiveHint: false } }, {}, 'destructiveHint was false, and is not set'],
  [
    { annotations: { readonly: true } },
    { meta: { annotations: { readonly: false } } },
    'readonly was true, and is false',
  ],
])('is wider: $2', (locked, listed, line) => {
  expect(driftOf(locked, listed)).toContain(line);
  expect(driftOf(locked, locked)).toEqual([]);
});

test.each([
  ['a narrower enum', taking({ enum: ['a', 'b'] }), taking({ enum: ['b'] })],
  ['a new bound', taking({ type: 'number' }), taking({ type: 'integer', maximum: 3 })],
  ['a parameter that has gone', taking(text, { required: ['x'] }), { inputSchema: { type: 'object' } }],
  ['other words and defaults', taking({ ...text, default: 'a' }), taking({ ...text, description: 'd', default: 'b' })],
  [
    'a part moved to $defs',
    taking({ enum: [1] }),
    taking({ $ref: '#/$defs/a~1b' }, { $defs: { 'a/b': { enum: [1] } } }),
  ],
  ['another way to allow null', taking({ type: ['string', 'null'] }), taking({ anyOf: [text, { type: 'null' }] })],
  ['a tool that now only reads', { annotations: { destructiveHint: false } }, { annotations: { readOnlyHint: true } }],
  ['a schema that is not locked', {}, taking(text)],
])('is not wider: %s', (_name, locked, listed) => {
  expect(driftOf(locked, listed)).toEqual([]);
});

test('no schema, however odd, is wider than itself', () => {
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(true, false, null, { $ref: '#' }, { $ref: '#/properties/a' }, { $ref: 'urn:other' }),
      fc.record(
        {
          type: fc.constantFrom('string', 'integer', ['string', 'null'], [], 7),
          enum: fc.array(fc.jsonValue({ maxDepth: 1 }), { maxLength: 2 }),
          maximum: fc.constantFrom(1, 'many', null),
          minLevel: fc.constant('high'),
          required: fc.constantFrom(['a'], true),
          properties: fc.dictionary(fc.constantFrom('a', 'b'), tie('schema')),
          items: fc.oneof(tie('schema'), fc.array(tie('schema'), { maxLength: 2 })),
          additionalProperties: tie('schema'),
          anyOf: fc.array(tie('schema'), { maxLength: 2 }),
          allOf: fc.array(tie('schema'), { maxLength: 2 }),
        },
        { requiredKeys: [] },
      ),
    ),
  }));
  const copy = (inputSchema) => JSON.parse(JSON.stringify({ inputSchema }));
  const reworded = (inputSchema) => ({ inputSchema: { ...copy(inputSchema).inputSchema, description: 'new' } });
  fc.assert(
    fc.property(schema, (given) => {
      fc.pre(typeof given === 'object');
      expect(driftOf(copy(given), reworded(given))).toEqual([]);
    }),
    { seed: 1, numRuns: 150 },
  );
});
