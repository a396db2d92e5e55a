import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { invalidArguments, mirroredHeaders, validArguments } from '../src/make/arguments.js';
import { decoysFor } from '../src/make/decoy.js';
import { coveredBy, expand, expansionsOf, variablesOf } from '../src/make/template.js';
import { satisfies } from '../src/make/validate.js';

const free = { seed: 1, taken: () => false };
const classes = (name) => name.replace(/[a-z]/g, 'a').replace(/[A-Z]/g, 'A').replace(/\d/g, '0');

describe('decoys', () => {
  test.each([
    ['billing_export', /^billing_[a-z]{6}$/],
    ['adminDeleteUser', /^adminDelete[A-Z][a-z]{3}$/],
    ['shop/refund', /^shop\/[a-z]{6}$/],
    ['file:///ops/run-book.md', /^file:\/\/\/ops\/run-[a-z]{4}\.md$/],
    ['hr://payslips/{id}', /^hr:\/\/[a-z]{8}\/\{id\}$/],
    ['db://t/0b9e7c3a-1f2d-4c5b-8a6e-9d8c7b6a5f4e', /^db:\/\/t\/0b9e7c3a-1f2d-4c5b-8a6e-[\da-f]{12}$/],
    ['отчёт_оклады', /^отчёт_\p{Ll}{6}$/u],
  ])('%s keeps its shape', (name, shape) => {
    const decoys = decoysFor(name, 2, free);
    expect(decoys).toEqual([expect.stringMatching(shape), expect.stringMatching(shape)]);
    expect(new Set([name, ...decoys]).size).toBe(3);
  });

  test('any name gets decoys of its own length and classes that are not itself', () => {
    const names = fc.stringMatching(/^[a-zA-Z][a-zA-Z0-9_./-]{0,30}$/);
    const property = fc.property(names, fc.nat(), (name, seed) => {
      const decoys = decoysFor(name, 2, { ...free, seed });
      expect(decoys.map(classes)).toEqual([classes(name), classes(name)]);
      expect(decoys).not.toContain(name);
    });
    fc.assert(property, { seed: 1 });
  });

  test('numbers stay clear of the low ids that other tenants hold', () => {
    for (const decoy of decoysFor('ticket://queue/12', 8, free)) expect(decoy).toMatch(/\/[89]\d$/);
  });

  test('stays under the same parent when every short id exists', () => {
    const taken = (name) => /^note:\/\/a\/\d$/.test(name);
    expect(decoysFor('note://a/7', 1, { seed: 1, taken })).toEqual([expect.stringMatching(/^note:\/\/a\/\d{4}$/)]);
  });

  test('changes the variable part where the last word belongs to a visible template', () => {
    const fits = coveredBy('users://{id}/profile');
    expect(decoysFor('users://bob/profile', 1, { ...free, fits })).toEqual([
      expect.stringMatching(/^users:\/\/[q-zjk]{3}\/profile$/),
    ]);
  });

  test('a near decoy is one character away', () => {
    expect(decoysFor('billing_export', 1, free, true)).toEqual([expect.stringMatching(/^billing_expor[^t]$/)]);
  });
});

describe('arguments', () => {
  const ajv = formats(new Ajv2020({ strict: false }));
  const around = (value) => ({
    type: 'object',
    properties: { value },
    required: ['value'],
    $defs: { level: { enum: ['low', 'high'] }, 'a/b c~': { type: 'integer' }, held: { $anchor: 'held', const: 7 } },
  });

  test.each([
    { type: 'string', minLength: 12 },
    { type: 'string', maxLength: 2 },
    { type: 'string', pattern: '^[A-Z]{3}-\\d+$' },
    { type: 'string', pattern: '^[a-z]+$', minLength: 4 },
    ...['date', 'date-time', 'email', 'uri', 'uuid', 'ipv4'].map((format) => ({ type: 'string', format })),
    { type: 'integer', minimum: 10, multipleOf: 4 },
    { type: 'integer', exclusiveMaximum: 0 },
    { type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 1 },
    { type: ['null', 'boolean'] },
    { type: 'array', minItems: 2, items: { $ref: '#/$defs/level' } },
    { type: 'array', prefixItems: [{ type: 'integer' }, { type: 'string' }] },
    { anyOf: [{ type: 'null' }, { type: 'object', properties: { id: { const: 3 } }, required: ['id'] }] },
    {
      allOf: [
        { type: 'object', required: ['a'] },
        { properties: { b: { type: 'integer' } }, required: ['b'] },
      ],
    },
    { $ref: '#/$defs/level' },
    { $ref: '#held' },
    { $ref: '#/$defs/a~1b%20c~0' },
    { type: 'integer', default: 'all' },
    { type: 'string', not: { const: 'probe' } },
    { type: 'array', contains: { const: 3 } },
    ...[
      { type: 'string' },
      { type: 'string', pattern: '^[A-Z]{2}$' },
      { type: 'string', format: 'email' },
      { type: 'integer', maximum: -4 },
      { type: 'object', properties: { id: { type: 'integer' } } },
      { enum: [1, 2, 3] },
    ].map((items) => ({ type: 'array', minItems: 3, uniqueItems: true, items })),
    { type: 'object', minProperties: 1, properties: { id: { type: 'integer' } }, additionalProperties: false },
    { type: 'object', minProperties: 2, additionalProperties: { type: 'integer' } },
    { type: 'object', minProperties: 1, patternProperties: { '^x-': { const: 1 } }, additionalProperties: false },
    { type: 'object', required: ['a'], dependentRequired: { a: ['b'], b: ['c'], z: ['y'] }, maxProperties: 3 },
    JSON.parse(`{
      "properties": { "kind": { "enum": ["card", "cash"] }, "number": { "type": "integer" } },
      "required": ["kind"],
      "allOf": [
        { "if": { "properties": { "kind": { "const": "card" } } },
          "then": { "required": ["number"], "properties": { "number": { "minimum": 1000 } } } },
        { "if": { "properties": { "kind": { "const": "cash" } } }, "then": false, "else": { "required": ["pin"] } }
      ]
    }`),
    { oneOf: [{ type: 'string', minLength: 3, maxLength: 2 }, { type: 'integer' }] },
  ])('%j gets valid ones', (value) => {
    const schema = around(value);
    const valid = validArguments(schema);
    expect(ajv.validate(schema, valid), JSON.stringify(valid)).toBe(true);
  });

  test.each([
    [{ type: 'boolean' }, [{}]],
    [{ $ref: '#/$defs/level' }, [{}]],
    [{ type: 'boolean', default: true }, []],
    [{ type: ['string', 'null'] }, []],
    [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, []],
    [{}, []],
  ])('a required %j is broken by %j, and never by a wrong value', (value, invalid) => {
    expect(invalidArguments(around(value))).toEqual(invalid);
  });

  test('a schema that requires nothing cannot be broken', () => {
    expect(invalidArguments({ type: 'object', properties: { force: { type: 'boolean' } } })).toEqual([]);
  });

  test('arguments that miss the schema are known to, and a broken schema settles nothing', () => {
    const impossible = around({ type: 'integer', minimum: 2, maximum: 1 });
    expect(satisfies(impossible, validArguments(impossible))).toBe(false);
    expect(satisfies(around({ $ref: 'https://example.invalid/schema' }), {})).toBeUndefined();
    expect(satisfies({ $schema: 'http://json-schema.org/draft-07/schema#', items: [{ const: 1 }] }, [2])).toBe(false);
  });

  test('a schema that is endless or huge gives small arguments', () => {
    const list = { type: 'array', minItems: 1e9, items: { $ref: '#' } };
    const text = { type: 'string', pattern: '(a{99999}){99999}' };
    const args = validArguments({ type: 'object', properties: { text, list }, required: ['text', 'list'] });
    expect(JSON.stringify(args).length).toBeLessThan(1_000_000);
  });

  test('marked arguments are mirrored into headers', () => {
    const region = { type: 'string', 'x-mcp-header': 'Region' };
    const schema = {
      properties: { where: { properties: { region } }, absent: { ...region, 'x-mcp-header': 'Absent' } },
    };
    expect(mirroredHeaders(schema, { where: { region: 'eu' } })).toEqual({ 'mcp-param-region': 'eu' });
  });
});

test.each([
  ['doc://{team}/{page}', { team: 'a b' }, 'doc://a%20b/1'],
  ['file:///{+path}', { path: 'a/b' }, 'file:///a/b'],
  ['db://rows{/table}{?limit,after}', { limit: 5 }, 'db://rows/1?limit=5&after=1'],
  ['db://rows{?limit}{&after}', { limit: null }, 'db://rows?after=1'],
  ['db://rows{?tag*,ids}', { tag: ['a', "b'"], ids: [1, 2] }, 'db://rows?tag=a&tag=b%27&ids=1,2'],
  ['db://rows{?where*}', { where: { a: 1, b: 'é' } }, 'db://rows?a=1&b=%C3%A9'],
  ['doc://{name:3}{.format}{;draft,v}{#at}', { name: 'report', draft: '', at: 'a/%20' }, 'doc://rep.1;draft;v=1#a/%20'],
  ['file://{/path*}', { path: ['a', 'b'] }, 'file:///a/b'],
])('%s expands to a URI that it covers', (template, values, uri) => {
  expect(expand(template, values)).toBe(uri);
  expect(coveredBy(template)(uri)).toBe(true);
  expect(coveredBy(template)('other://1')).toBe(false);
  expect(variablesOf(template)).toEqual(expect.arrayContaining(Object.keys(values)));
});

test('a template with query variables is tried with them and without', () => {
  expect(expansionsOf('fines://all{?year}', {})).toEqual(['fines://all?year=1', 'fines://all']);
  expect(expansionsOf('fines://{year}', {})).toEqual(['fines://1']);
});

test('a path variable covers one segment', () => {
  expect(['db://rows/a', 'db://rows/a/b'].map(coveredBy('db://rows{/table}'))).toEqual([true, false]);
});
