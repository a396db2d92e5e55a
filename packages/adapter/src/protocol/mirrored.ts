import type { RpcRequest } from '../server/binding.js';
import type { JsonSchema } from '../server/registry/schema-types.js';
import { HEADER_MISMATCH, RpcError } from './errors.js';

/** An argument marked `x-mcp-header`. */
export interface MirroredArgument {
  header: string;
  path: string[];
}

export function mirroredArguments(schema: JsonSchema, path: string[] = []): MirroredArgument[] {
  const name = schema['x-mcp-header'];
  const nested = Object.entries((schema.properties ?? {}) as Record<string, JsonSchema>).flatMap(([key, child]) =>
    mirroredArguments(child, [...path, key]),
  );
  return typeof name === 'string' ? [{ header: `Mcp-Param-${name}`, path }, ...nested] : nested;
}

/** A gateway may have routed or authorized by the header, so it must say what the body says. */
function assertMirrored(headers: Headers, name: string, value: unknown): void {
  const sent = headers.get(name) ?? undefined;
  const text = sent === undefined ? undefined : decode(sent);
  const agrees = typeof value === 'number' ? text !== '' && Number(text) === value : text === value?.toString();
  if (!agrees) throw new RpcError(HEADER_MISMATCH, `The ${name} header is missing or disagrees with the body`);
}

const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

export function assertStandardHeaders(headers: Headers, { method, params }: RpcRequest, version: string): void {
  assertMirrored(headers, 'MCP-Protocol-Version', version);
  assertMirrored(headers, 'Mcp-Method', method);
  const key = NAMED_BY.get(method);
  if (key && typeof params?.[key] === 'string') assertMirrored(headers, 'Mcp-Name', params[key]);
}

export function assertMirroredArguments(headers: Headers, mirrored: MirroredArgument[], input: unknown): void {
  for (const { header, path } of mirrored) {
    const value = path.reduce((parent, key) => Object(parent)[key], input);
    // Anything else has no header form, and is left to input validation.
    if (typeof value !== 'object') assertMirrored(headers, header, value);
  }
}

function decode(text: string): string | null {
  const encoded = /^=\?base64\?(.*)\?=$/.exec(text)?.[1];
  if (encoded === undefined) return text;
  const bytes = Buffer.from(encoded, 'base64');
  return bytes.toString('base64') === encoded ? bytes.toString() : null;
}
