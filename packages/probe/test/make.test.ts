import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { invalidArguments, mirroredHeaders, validArguments } from '../src/make/arguments.js';
import { decoysFor } from '../src/make/decoy.js';
import { coveredBy, expand, variablesOf } from '../src/make/template.js';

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
    $defs: { level: { enum: ['low', 'high'] } },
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
  ])('%j gets valid ones that pass and invalid ones that fail', (value) => {
    const schema = around(value);
    const valid = validArguments(schema);
    expect(ajv.validate(schema, valid), JSON.stringify(valid)).toBe(true);
    const invalid = invalidArguments(schema, valid);
    expect(invalid.length).toBeGreaterThan(0);
    for (const args of invalid) expect(ajv.validate(schema, args), JSON.stringify(args)).toBe(false);
  });

  test('a schema that takes anything cannot be broken', () => {
    expect(invalidArguments({ type: 'object', properties: { note: {} } }, {})).toEqual([]);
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
  ['db://rows{/table}{?limit,after}', { limit: 5 }, 'db://rows/1?limit=5'],
])('%s expands to a URI that it covers', (template, values, uri) => {
  expect(expand(template, values)).toBe(uri);
  expect(coveredBy(template)(uri)).toBe(true);
  expect(coveredBy(template)('other://1')).toBe(false);
  expect(variablesOf(template)).toEqual(expect.arrayContaining(Object.keys(values)));
});
