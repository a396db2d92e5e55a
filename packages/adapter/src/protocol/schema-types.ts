import type { StandardSchemaV1 } from '@standard-schema/spec';

/** A JSON Schema: draft 2020-12, or draft-07 if `$schema` says so. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** A JSON Schema, or a Standard Schema such as zod's. */
export type Schema = StandardSchemaV1 | JsonSchema;

/** The type of the values that a JSON Schema literal admits, as far as `type`, `enum` and `const` tell. */
export type FromJsonSchema<S> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { type: infer Type }
      ? FromJsonType<Type extends readonly (infer One)[] ? One : Type, S>
      : unknown;

/** The type that one name under `type` stands for. */
export type FromJsonType<Type, S> = Type extends 'object'
  ? S extends { properties: infer Properties }
    ? FromProperties<Properties, S extends { required: readonly (infer Name)[] } ? Name : never>
    : Record<string, unknown>
  : Type extends 'array'
    ? (S extends { items: infer Items } ? FromJsonSchema<Items> : unknown)[]
    : Type extends 'string'
      ? string
      : Type extends 'number' | 'integer'
        ? number
        : Type extends 'boolean'
          ? boolean
          : Type extends 'null'
            ? null
            : unknown;

/** The object type of `properties` and `required`. */
export type FromProperties<Properties, Required> = {
  -readonly [Name in keyof Properties & Required]: FromJsonSchema<Properties[Name]>;
} & { -readonly [Name in Exclude<keyof Properties, Required>]?: FromJsonSchema<Properties[Name]> };

/** What an input schema hands to a handler. */
export type Parsed<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : S extends { type: 'object' }
    ? FromJsonSchema<S>
    : Record<string, unknown>;

/** What an output schema accepts from a handler. */
export type Accepted<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> : FromJsonSchema<S>;
