import { expect, test } from 'vitest';
import { compileArgumentRule, narrowedSchema } from '../src/filter/argument-rules.js';
import { assertArguments } from '../src/filter/arguments.js';

const string = { type: 'string' };
const object = (properties, more) => ({ type: 'object', properties, ...more });

function accepts(schema, input, rule) {
  try {
    assertArguments(schema, rule ? [compileArgumentRule(rule)] : [], input);
    return true;
  } catch ({ code }) {
    return code === 'invalid_input' ? false : code;
  }
}

test.for([
  ['a property that is not named', object({ a: string }), { a: '' }, { b: '' }],
  ['one beside none', object({}), {}, { b: '' }],
  ['one in an item', object({ a: { items: object({ b: string }) } }), { a: [{ b: '' }] }, { a: [{ c: '' }] }],
  [
    'one behind a reference',
    object({ a: { $ref: '#/$defs/A' } }, { $defs: { A: object({ b: string }) } }),
    { a: { b: '' } },
    { a: { c: '' } },
  ],
  ['one in no alternative', { anyOf: [object({ a: string }), object({ b: string })] }, { b: '' }, { c: '' }],
  [
    'another spelling where more are allowed',
    object({ dry_run: string }, { additionalProperties: true }),
    { b: 1 },
    { dryRun: '' },
  ],
  [
    'the wrong type, as PHP writes a schema',
    object({ a: { ...string, required: true }, b: object([]) }),
    { a: '', b: { c: 1 } },
    { a: 1 },
  ],
  [
    'a miss of a pattern from Python',
    object({ a: { pattern: '^(?P<x>\\_)$', format: 'email' } }),
    { a: '_' },
    { a: '-' },
  ],
  ['a miss of one with anchors and flags', object({ a: { pattern: '(?si)\\Ax.\\Z' } }), { a: 'X\n' }, { a: 'x\nZ' }],
  ['a fraction of a cent', object({ a: { multipleOf: 0.01 } }), { a: 19.99 }, { a: 19.995 }],
  ['one that is not even required', object({ a: string }, { required: ['b'] }), { b: 1 }, { b: 1, c: 1 }],
  [
    'text that a pattern never finishes',
    object({ a: { pattern: '^(a+)+$' } }),
    { a: 'a' },
    { a: `${'a'.repeat(99)}!` },
  ],
  ['a wrong tuple of draft 7', object({ a: { items: [string] } }), { a: [''] }, { a: [1] }],
])('%s is refused', ([, schema, good, bad]) => {
  expect([accepts(schema, good), accepts(schema, bad)]).toEqual([true, false]);
});

test('a schema that cannot be compiled lets no call through', () => {
  expect(accepts(object({ a: { $ref: 'https://elsewhere.test/a' } }), {})).toBe('invalid_schema');
});

test.for([
  ['left to its default', { properties: { a: { const: 1 } } }, { a: 1 }, {}],
  ['given as text', { properties: { a: { maximum: 5 } } }, { a: 5 }, { a: '99' }],
  [
    'left to a default one level down',
    { properties: { a: { properties: { b: { const: 1 } } } } },
    { a: { b: 1 } },
    { a: {} },
  ],
  ['shadowed by another spelling', { properties: { a: { const: 1 } } }, { a: 1, b: 2 }, { a: 1, A: 2 }],
  ['forbidden', { properties: { a: false } }, {}, { a: 1 }],
])('a rule holds for a value that is %s', ([, rule, good, bad]) => {
  expect([accepts({}, good, rule), accepts({}, bad, rule)]).toEqual([true, false]);
});

test('a rule for a property that the tool lacks closes the tool', () => {
  const rule = { properties: { databse: { const: 'a' } } };
  expect(
    [{ database: 'b' }, { database: 'b', databse: 'a' }].map((input) =>
      accepts(object({ database: string }), input, rule),
    ),
  ).toEqual([false, false]);
});

test('a misspelt property of a rule is found at any depth, where the tool names its own', () => {
  const own = object(
    { rows: { items: { $ref: '#/$defs/Row' } }, free: {} },
    { $defs: { Row: object({ mode: string }) } },
  );
  const inner = { properties: { mode: false, mdoe: false } };
  const rule = compileArgumentRule({ properties: { rows: { items: inner }, free: inner, other: false } });
  expect(rule.strangers(own)).toEqual(['rows.mdoe', 'other']);
});

test('the listed schema says all that is enforced, and nothing that is forbidden', () => {
  const own = object({
    a: { type: 'integer', maximum: 100, default: 50 },
    b: { ...string, pattern: 'x' },
    secret: string,
  });
  const rule = compileArgumentRule({ properties: { a: { maximum: 10 }, b: { pattern: 'y' }, secret: false } });
  expect(narrowedSchema(own, [rule])).toEqual(
    object(
      { a: { type: 'integer', maximum: 10 }, b: { ...string, pattern: 'x', allOf: [{ pattern: 'y' }] } },
      { required: ['a', 'b'] },
    ),
  );
});
