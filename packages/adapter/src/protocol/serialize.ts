import { LRUCache } from 'lru-cache';
import { stringifyExactly } from './integers.js';

const texts = new WeakMap<object, string>();

/** Serializes a tool's definition once, since doing so for every list would be most of what a list costs. */
export function prepared<T extends object>(definition: T): T {
  texts.set(definition, JSON.stringify(definition));
  return definition;
}

/** Callers come in a few kinds, so most get a list that another has just had. They go by length. */
const recent = new LRUCache<number, { tools: readonly object[]; bytes: Buffer }[]>({
  maxSize: 32 * 1024 * 1024,
  sizeCalculation: (lists) => lists.reduce((size, { bytes }) => size + bytes.length, 1024),
});
const LISTS_OF_ONE_LENGTH = 4;

function bytesOf(tools: readonly object[]): Buffer {
  const alike = recent.get(tools.length) ?? [];
  const known = alike.find((list) => list.tools.every((tool, index) => tool === tools[index]));
  if (known) return known.bytes;
  const bytes = Buffer.from(tools.map((tool) => texts.get(tool) ?? JSON.stringify(tool)).join(','));
  // Only a prepared definition is known not to change.
  if (tools.every((tool) => texts.has(tool))) {
    recent.set(tools.length, [{ tools: [...tools], bytes }, ...alike].slice(0, LISTS_OF_ONE_LENGTH));
  }
  return bytes;
}

/** A JSON-RPC message in parts, which reuses the bytes of prepared tools. */
export function serializeInParts(message: object): (string | Buffer)[] {
  const { result, ...envelope } = message as { result?: { tools?: unknown } };
  if (!Array.isArray(result?.tools)) return [stringifyExactly(message)];

  const { tools, ...rest } = result;
  const ending = ']}}';
  const start = JSON.stringify({ ...envelope, result: { ...rest, tools: [] } }).slice(0, -ending.length);
  return [start, bytesOf(tools as object[]), ending];
}

export function serialize(message: object): string {
  return serializeInParts(message).join('');
}
