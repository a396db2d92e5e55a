import { isObject } from '@mcp-exposure/probe';
import { z } from 'zod';
import { shownKey, suggest } from './problems.js';

/** Refuses unknown keys. A key with nothing after it, as when its lines are commented out, counts as absent. */
export function object<Shape extends z.ZodRawShape>(
  shape: Shape,
  form = `keys under it, such as ${Object.keys(shape).slice(0, 2).join(' or ')}`,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const unknownKey = (key: string): string => `unknown key "${shownKey(key)}"${suggest(key, Object.keys(shape))}`;
  const filled = ([key, value]: [string, unknown]): boolean => value !== null || !Object.hasOwn(shape, key);
  return z.preprocess(
    (value) => (isObject(value) ? Object.fromEntries(Object.entries(value).filter(filled)) : value),
    z.strictObject(shape, {
      error: (issue) => {
        if (issue.code === 'unrecognized_keys') return issue.keys.map(unknownKey).join(' ');
        return issue.input == null ? undefined : `expected ${form}`;
      },
    }),
  );
}

/** Only a module can hold a function, so in the JSON Schema this matches nothing. */
export const callable = <T = () => never>(): z.ZodType<T> =>
  z.custom<T>((value) => typeof value === 'function', 'expected a function, in a TS or JS config').meta({ not: {} });

/** `${ENV}` gives text, also where a number is wanted. */
export const numeric = (schema: z.ZodNumber): z.ZodType<number> =>
  z.preprocess((value) => (typeof value === 'string' && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value), schema);

/** `${ENV}` gives text, and YAML 1.1 taught people `yes` and `no`. */
export const flag = z.preprocess(
  (value) => (typeof value === 'string' ? (z.stringbool().safeParse(value).data ?? value) : value),
  z.boolean('expected true or false'),
);

/** YAML's `guest:` with nothing after it. */
export const orEmpty = <T>(schema: z.ZodType<T>): z.ZodType<Partial<T>> =>
  schema.nullable().transform((value) => value ?? {});

export const name = z.string().trim().min(1, 'is empty');
export const text = z
  .union([z.string(), z.number(), z.boolean()], {
    error: ({ input }) => (input == null ? 'needs a value' : 'expected text'),
  })
  .transform(String);
export const phrase = text.pipe(name);
export const count = numeric(z.int().positive());
export const milliseconds = numeric(
  z
    .int()
    .positive()
    .max(2 ** 31 - 1),
);
export const json = z.record(z.string(), z.unknown());
export const argv = z.array(text).min(1, 'needs a program');
export const names = z.array(name);
export const url = z
  .string()
  .trim()
  .refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), 'expected an http:// or https:// URL');

const headerToken = /^[\w!#$%&'*+.^`|~-]+$/;

export const headerName = z.string().regex(headerToken, 'is not a header name');
export const headersSchema = z.record(
  z.string().regex(headerToken, 'is not a header name; write "Name: value", with a space'),
  text.pipe(
    z
      .string()
      .trim()
      .regex(/^[\t -~]*$/, 'holds a line break, a no-break space or another character outside printable ASCII'),
  ),
);

export const surfaces = <T extends z.ZodType>(
  each: T,
): Record<'tools' | 'prompts' | 'resources' | 'abilities', z.ZodOptional<T>> => ({
  tools: each.optional(),
  prompts: each.optional(),
  resources: each.optional(),
  abilities: each.optional(),
});

const textKey =
  /^(headers|env|command|args|oauth|login|tls|server|hooks|hidden|visible|denied|untried|principal|tool|tenant|owns|shared|refusals|identity)$/;
const jsonKey = /^(arguments|altered)$/;

/** Whether a parser must keep `007`, `1.10` or a 20-digit token under these keys from turning into another number. */
export const wantsText = (keys: readonly string[]): boolean =>
  keys.some((key) => textKey.test(key)) && !keys.some((key) => jsonKey.test(key));
