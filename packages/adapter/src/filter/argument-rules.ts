import { isDeepStrictEqual } from 'node:util';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { bounded } from './bounded.js';
import { DECIMALS, describeErrors, isKeyed, type Keyed, strangersTo, unnamedProperty } from './properties.js';

/** JSON Schema that a policy adds to a tool's own. */
export interface ArgumentRule {
  schema: Keyed;
  /** The properties that it speaks of and the tool's schema does not have. */
  strangers(own: unknown): string[];
  problem(input: Keyed): string | undefined;
}

/** Throws for an unknown keyword too: a misspelt one would allow everything. */
export function compileArgumentRule(rule: Keyed): ArgumentRule {
  const { $schema: _, ...schema } = tightened(rule) as Keyed;
  if (schema.$async) throw new Error('$async is not supported');
  const engine = new Ajv2020({
    ...DECIMALS,
    strictTypes: false,
    strictTuples: false,
    ownProperties: true,
    validateSchema: false,
  });
  const validate = formats.default(engine).compile(schema);
  return {
    schema,
    strangers: (own) => (isKeyed(own) ? strangersTo(own, schema) : []),
    problem: bounded(JSON.stringify(schema), (input: Keyed) =>
      validate(input) ? unnamedProperty(schema, input, true) : describeErrors(validate.errors),
    ),
  };
}

/** A keyword holds only for values of its type, and a server may turn "99" into the 99 that `maximum` never saw. */
const TYPE_OF = Object.entries({
  object: /^properties$/,
  array: /^(items|m(in|ax)Items)$/,
  string: /^(pattern|format|m(in|ax)Length)$/,
  number: /^(m|exclusiveM)(in|ax)imum$/,
});

const constrains = (schema: unknown): boolean =>
  isKeyed(schema) && Object.keys(schema).some((key) => key !== 'description' && key !== 'title');

/** What a rule constrains is required, or the server would use its default. */
function tightened(rule: unknown): unknown {
  if (!isKeyed(rule)) return rule;
  const schema = { ...rule };
  const [type] = TYPE_OF.find(([, keyword]) => Object.keys(rule).some((key) => keyword.test(key))) ?? [];
  if (type) schema.type ??= type;
  for (const key of ['items', 'then', 'else']) if (key in rule) schema[key] = tightened(rule[key]);
  for (const key of ['allOf', 'anyOf', 'oneOf']) if (Array.isArray(rule[key])) schema[key] = rule[key].map(tightened);
  if (!isKeyed(rule.properties)) return schema;
  const properties = Object.entries(rule.properties);
  const constrained = properties.filter(([, one]) => constrains(one)).map(([name]) => name);
  return {
    ...schema,
    properties: Object.fromEntries(properties.map(([name, one]) => [name, tightened(one)])),
    required: union(rule.required, constrained),
  };
}

const union = (a: unknown, b: unknown): unknown[] => [...new Set([a, b].filter(Array.isArray).flat())];

/** What a caller is listed: one schema that says all that the tool and its rules ask for. */
export function narrowedSchema(own: unknown, rules: readonly ArgumentRule[]): unknown {
  return rules.reduce((schema, rule) => merged(schema, rule.schema), own);
}

function merged(own: unknown, rule: unknown): unknown {
  if (!isKeyed(own) || !isKeyed(rule)) return rule === true ? own : rule;
  // These may show a value that the rule forbids.
  const { default: _, examples: __, ...plain } = own;
  const schema = constrains(rule) ? plain : { ...own };
  if ('const' in rule) delete schema.enum;
  for (const [key, value] of Object.entries(rule)) {
    const before = schema[key];
    if (key === 'properties') {
      const all = { ...Object(before) };
      for (const [name, one] of Object.entries(value as Keyed)) all[name] = merged(all[name], one);
      schema[key] = Object.fromEntries(Object.entries(all).filter(([, one]) => one !== false));
    } else if (before === undefined || key === 'description' || key === 'title') schema[key] = value;
    else if (key === 'items') schema[key] = merged(before, value);
    else if (key === 'required' || key === 'allOf') schema[key] = union(before, value);
    else if (key === 'enum') {
      schema[key] = union(before, []).filter((one) => union(value, []).some((other) => isDeepStrictEqual(one, other)));
    } else if (/^(max|exclusiveMax)/.test(key)) schema[key] = Math.min(Number(before), Number(value));
    else if (/^(min|exclusiveMin)/.test(key)) schema[key] = Math.max(Number(before), Number(value));
    else if (!isDeepStrictEqual(before, value) && !(before === 'integer' && value === 'number')) {
      schema.allOf = union(schema.allOf, [{ [key]: value }]);
    }
  }
  return schema;
}
