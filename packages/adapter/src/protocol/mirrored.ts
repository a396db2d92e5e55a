import { HEADER_MISMATCH, RpcError } from './errors.js';
import type { RpcRequest } from './message.js';
import type { JsonSchema } from './schema-types.js';

/** An argument marked `x-mcp-header`. */
export interface MirroredArgument {
  header: string;
  path: string[];
}

const MARK = 'x-mcp-header';

export function mirroredArguments(schema: JsonSchema, path: string[] = []): MirroredArgument[] {
  const name = schema?.[MARK];
  const nested = Object.entries((schema?.properties ?? {}) as Record<string, JsonSchema>).flatMap(([key, child]) =>
    mirroredArguments(child, [...path, key]),
  );
  return typeof name === 'string' ? [{ header: `Mcp-Param-${name}`, path }, ...nested] : nested;
}

/** Keywords that hold schemas by name, and those that hold values and not schemas. */
const BY_NAME = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];
const VALUES = ['const', 'enum', 'default', 'examples'];

/** A client drops a tool whose marks break the rules, and tells nobody. */
export function assertValidMarks(root: JsonSchema): void {
  const headers = new Set<string>();

  function check({ [MARK]: name, type }: JsonSchema, reachable: boolean): void {
    const mark = `the ${MARK} ${JSON.stringify(name)}`;
    if (typeof name !== 'string' || !/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      throw new Error(`${mark} is no HTTP field name`);
    if (!reachable) throw new Error(`${mark} must be on a property that "properties" alone leads to`);
    if (!['string', 'integer', 'boolean'].includes(type as string)) {
      throw new Error(`${mark} must be on a string, an integer or a boolean`);
    }
    if (headers.has(name.toLowerCase())) throw new Error(`${mark} is used twice`);
    headers.add(name.toLowerCase());
  }

  function visit(schema: unknown, reachable: boolean): void {
    if (typeof schema !== 'object' || schema === null) return;
    if (MARK in schema) check(schema, reachable);
    for (const [keyword, value] of Object.entries(schema)) {
      if (VALUES.includes(keyword)) continue;
      const children = BY_NAME.includes(keyword) ? Object.values(Object(value)) : [value];
      for (const child of children) visit(child, reachable && keyword === 'properties');
    }
  }
  visit(root, true);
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
