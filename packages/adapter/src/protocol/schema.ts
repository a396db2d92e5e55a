import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { LRUCache } from 'lru-cache';
import type { Awaitable } from '../deadline.js';
import type { JsonSchema, Schema } from './schema-types.js';

/** A value with defaults and transforms applied, or what is wrong with it. */
export type Checked = { value: unknown; problem?: undefined } | { problem: string };

export interface CompiledSchema {
  /** What callers are shown. */
  json: JsonSchema;
  check(value: unknown): Awaitable<Checked>;
}

type Side = 'input' | 'output';

/** Converts a schema once. Throws if it is not valid. */
export function compileSchema(schema: Schema, side: Side, advertised?: JsonSchema): CompiledSchema {
  if (!isStandard(schema)) return fromJsonSchema(schema);
  const standard = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  const json = advertised
    ? fromJsonSchema(advertised).json
    : (standard.jsonSchema?.[side]({ target: 'draft-2020-12' }) ?? (side === 'input' ? { type: 'object' } : {}));
  return {
    json,
    async check(value) {
      const result = await standard.validate(value);
      return result.issues ? { problem: describeIssues(result.issues) } : result;
    },
  };
}

function isStandard(schema: Schema): schema is StandardSchemaV1 {
  return (schema as Partial<StandardSchemaV1> | null)?.['~standard'] !== undefined;
}

export function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string {
  return issues.slice(0, 5).map(describeIssue).join('; ');
}

function describeIssue({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = path.map((step) => `/${String(typeof step === 'object' ? step.key : step)}`);
  return keys.length > 0 ? `${keys.join('')}: ${message}` : message;
}

function describeError({ instancePath, message, params }: ErrorObject): string {
  return [instancePath, message, params.additionalProperty && `(${params.additionalProperty})`]
    .filter(Boolean)
    .join(' ');
}

const engines = new Map<typeof Ajv | typeof Ajv2020, Ajv>();

function engineFor(dialect: unknown = 'https://json-schema.org/draft/2020-12/schema'): Ajv {
  const draft = /^https?:\/\/json-schema\.org\/(draft-07|draft\/2020-12)\/schema#?$/.exec(String(dialect))?.[1];
  if (!draft)
    throw new Error(`its dialect ${JSON.stringify(dialect)} is not supported. Use JSON Schema 2020-12 or draft-07`);
  const Engine = draft === 'draft-07' ? Ajv : Ajv2020;
  const engine =
    engines.get(Engine) ??
    formats.default(
      new Engine({ strict: false, logger: false, useDefaults: true, addUsedSchema: false, ownProperties: true }),
    );
  engines.set(Engine, engine);
  return engine;
}

/** Generated registries repeat a few schemas thousands of times. */
const compiled = new LRUCache<string, CompiledSchema>({ max: 1000 });

function fromJsonSchema(schema: JsonSchema): CompiledSchema {
  const text = JSON.stringify(schema, (_, part) => {
    if (isStandard(part)) throw new Error('it mixes JSON Schema with a Standard Schema. Wrap fields in z.object()');
    return part;
  });
  const known = compiled.get(text);
  if (known) return known;

  const json: JsonSchema = JSON.parse(text);
  if (typeof json !== 'object' || json === null || Array.isArray(json)) throw new Error('it is not an object');
  // Ajv knows only one spelling of each dialect's URL.
  const { $schema, ...rules } = json;
  const engine = engineFor($schema);
  if (json.$async) throw new Error('$async is not supported');
  if (!engine.validateSchema(rules)) throw new Error(engine.errorsText(engine.errors, { dataVar: 'schema' }));
  // Compiling is slow, so it waits for the first call unless it can find a fault that the meta-schema cannot.
  let validate: ValidateFunction | undefined =
    /"(\$\w*[rR]ef|pattern\w*|nullable|id)":\s*["t]|"patternP|"enum":\[\]/.test(text)
      ? engine.compile(rules)
      : undefined;

  const result: CompiledSchema = {
    json,
    check(given) {
      validate ??= engine.compile(rules);
      // A copy, as the wire would carry it, since defaults are written into it.
      const value: unknown = JSON.parse(JSON.stringify(given ?? null));
      return validate(value) ? { value } : { problem: (validate.errors ?? []).map(describeError).join('; ') };
    },
  };
  compiled.set(text, result);
  return result;
}
