import RandExp from 'randexp';
import type { JsonObject } from '../model/json.js';
import { numberAt } from './schema.js';

export const MAX_LENGTH = 1000;

// Reserved names and addresses, so that a tool that acts on one reaches nobody. Each has a digit to vary.
const FORMATS: Record<string, (digit: number) => string> = {
  date: (digit) => `202${digit}-01-01`,
  'date-time': (digit) => `202${digit}-01-01T00:00:00Z`,
  time: (digit) => `00:00:0${digit}Z`,
  duration: (digit) => `PT${digit + 1}S`,
  email: (digit) => `probe${digit || ''}@example.invalid`,
  hostname: (digit) => `example${digit || ''}.invalid`,
  ipv4: (digit) => `192.0.2.${digit + 1}`,
  ipv6: (digit) => `2001:db8::${digit + 1}`,
  uri: (digit) => `https://example.invalid/${digit || ''}`,
  url: (digit) => `https://example.invalid/${digit || ''}`,
  uuid: (digit) => `00000000-0000-4000-8000-00000000000${digit}`,
};

/** A plain string for a schema. Another `nth` gives another. */
export function text(schema: JsonObject, nth: number): string {
  const { format, pattern } = schema;
  if (typeof format === 'string' && Object.hasOwn(FORMATS, format)) return FORMATS[format]?.(nth % 10) ?? '';
  const least = Math.min(numberAt(schema, 'minLength') ?? 0, MAX_LENGTH);
  const plain = `${nth ? nth.toString(36) : ''}probe`.padEnd(least, 'x').slice(0, numberAt(schema, 'maxLength'));
  if (typeof pattern !== 'string') return plain;
  const repeats = [...pattern.matchAll(/\{(\d+)/g)].reduce((product, match) => product * Number(match[1] || 1), 1);
  try {
    const generator = new RandExp(pattern);
    generator.max = Math.max(least, 1);
    generator.randInt = (from, to) =>
      to - from === generator.max ? Math.max(from, Math.min(least, to)) : from + (nth % Math.min(to - from + 1, 36));
    return repeats > 1e6 ? plain : generator.gen() || plain;
  } catch {
    // A pattern in another language's dialect. The control shows whether the plain value will do.
    return plain;
  }
}

/** A small number for a schema. Another `nth` gives another. */
export function number(schema: JsonObject, integer: boolean, nth: number): number {
  const step = numberAt(schema, 'multipleOf') ?? (integer ? 1 : undefined);
  const above = numberAt(schema, 'exclusiveMinimum') ?? Number.NEGATIVE_INFINITY;
  const below = numberAt(schema, 'exclusiveMaximum') ?? Number.POSITIVE_INFINITY;
  const low = Math.max(numberAt(schema, 'minimum') ?? above, above);
  const high = Math.min(numberAt(schema, 'maximum') ?? below, below);
  const strides = Array.from({ length: nth + 2 }, (_, index) => index * (step ?? 1));
  const tries = [
    ...strides.map((stride) => 1 + stride).filter(() => low <= 1 && high >= 1),
    ...strides.map((stride) => low + stride),
    ...strides.map((stride) => high - stride),
    ...strides.map((_, index) => low + (high - low) / (index + 2)),
  ];
  const rounded = new Set(tries.map((value) => (step ? Math.ceil(value / step) * step : value)));
  const fitting = [...rounded].filter((value) => value >= low && value <= high && value > above && value < below);
  return fitting[nth % fitting.length] ?? 1;
}
