import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import { Refusal } from '../protocol/errors.js';
import type { ArgumentRule } from './argument-rules.js';
import { bounded } from './bounded.js';
import { DECIMALS, describeErrors, isKeyed, type Keyed, unnamedProperty } from './properties.js';

/** Refuses arguments unless they fit the schema that another server lists, and every rule on top of it. */
export function assertArguments(schema: unknown, rules: readonly ArgumentRule[], input: unknown = {}): void {
  const own = isKeyed(schema) ? schema : {};
  // Apart, so that a rule for a property which the tool lacks closes the tool and frees nothing.
  const problem = isKeyed(input)
    ? (rules.map((rule) => rule.problem(input)).find(Boolean) ?? unnamedProperty(own, input) ?? problemWith(own, input))
    : 'they must be an object';
  if (problem) throw new Refusal('invalid_input', `Invalid arguments: ${problem}`);
}

/** A prompt lists its arguments in place of a schema. */
export function schemaOfPrompt({ arguments: listed }: Keyed): Keyed {
  const all = (Array.isArray(listed) ? listed : []).filter(isKeyed);
  return {
    properties: Object.fromEntries(all.map(({ name }) => [name, { type: 'string' }])),
    required: all.filter(({ required }) => required === true).map(({ name }) => name),
  };
}

type Check = (input: Keyed) => string | undefined;

const bySchema = new WeakMap<Keyed, Check>();
/** Servers repeat a few schemas thousands of times, in other words. */
const byText = new LRUCache<string, Check>({ max: 2000 });

function problemWith(schema: Keyed, input: Keyed): string | undefined {
  let check = bySchema.get(schema);
  if (!check) {
    const plain = assertionsOf(schema) as Keyed;
    const engines = /draft-0/.test(String(schema.$schema)) ? [Ajv, Ajv2020] : [Ajv2020, Ajv];
    const text = engines[0]?.name + JSON.stringify(plain);
    check = byText.get(text) ?? bounded(text, compile(plain, engines));
    byText.set(text, check);
    bySchema.set(schema, check);
  }
  return check(input);
}

const ANCHORS: Record<string, string> = { '\\A': '^', '\\Z': '$', '\\z': '$' };

/** Other languages have anchors and leading flags of their own, and escapes that only a pattern without `u` allows. */
const regExp = Object.assign(
  (pattern: string, unicode: string): RegExp => {
    const [lead = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
    const source = pattern
      .slice(lead.length)
      .replace(/\\.|\(\?P</g, (part) => ANCHORS[part] ?? part.replace('?P', '?'));
    try {
      return new RegExp(source, flags + unicode);
    } catch {
      return new RegExp(source, flags);
    }
  },
  { code: 'regExp' },
);

/** A format is an annotation, which the server reads in its own way. An engine holds all that it ever compiled. */
const OPTIONS = { strict: false, meta: false, validateSchema: false, validateFormats: false, ownProperties: true };

function compile(schema: Keyed, engines: (typeof Ajv)[]): Check {
  let cause = '';
  for (const Engine of engines) {
    try {
      const validate = new Engine({ ...OPTIONS, ...DECIMALS, logger: false, code: { regExp } }).compile(schema);
      return (input) => (validate(input) ? undefined : describeErrors(validate.errors));
    } catch (error) {
      cause ||= (error as Error).message;
    }
  }
  throw new Refusal('invalid_schema', `This tool's input schema is not valid, so no call can be checked: ${cause}`);
}

const ANNOTATION = /^(\$schema|\$async|id|title|description|default|examples)$/;
const BY_NAME = /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;
/** In drafts 3 and 4, which WordPress still writes, these were flags. */
const ONCE_A_FLAG = /^(required|exclusiveM(in|ax)imum)$/;

/** The schema without its prose. PHP writes an empty map as `[]`, which becomes a map again. */
function assertionsOf(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(assertionsOf);
  if (!isKeyed(schema)) return schema;
  const kept = Object.entries(schema).flatMap(([key, value]) => {
    if (key === 'const') return [[key, value]];
    if (value === null || ANNOTATION.test(key) || (ONCE_A_FLAG.test(key) && typeof value === 'boolean')) return [];
    if (key === 'nullable' && !schema.type) return [];
    if (!BY_NAME.test(key)) return [[key, key === 'enum' ? value : assertionsOf(value)]];
    return [[key, Object.fromEntries(Object.entries(Object(value)).map(([name, one]) => [name, assertionsOf(one)]))]];
  });
  return Object.fromEntries(kept);
}
