import type { Json } from '../protocol/methods.js';
import type { AuthInfo, Envelope } from './sdk.js';

// Every member that the guard touches and the SDKs do not publish. All else goes through the server's transport.

/** One registered tool, resource or template. */
export interface Registration extends Json {
  enabled: boolean;
  metadata?: Json;
  resourceTemplate?: {
    uriTemplate: { toString(): string; match(uri: string): unknown };
    listCallback?(context: Json): unknown;
  };
}

/**
 * Read only. A factory builds a server for each request, and listing its tools for each call would cost more than the
 * call. No list tells a fixed resource from one that a template lists, nor a disabled template from any other.
 */
const REGISTRIES = {
  tool: '_registeredTools',
  resource: '_registeredResources',
  template: '_registeredResourceTemplates',
} as const;

export type Registries = Record<keyof typeof REGISTRIES, Record<string, Registration>>;

export function registriesOf(mcp: object): Registries {
  const read = (field: string): Record<string, Registration> => member(mcp, field, 'object');
  return { tool: read(REGISTRIES.tool), resource: read(REGISTRIES.resource), template: read(REGISTRIES.template) };
}

/** SDK 2 calls these two before it connects a transport, and either answer shows that an item exists. */
export interface EarlyChecks {
  toolInputSchemaJson(name: string): Json | undefined;
  resolveScopeChallenge(context: { request: Envelope; authInfo?: AuthInfo }): unknown;
}

/** Puts `replace` of the server's two checks in their place, and returns the originals. */
export function swapEarlyChecks(mcp: object, replace: (own: EarlyChecks) => EarlyChecks): EarlyChecks {
  const own: EarlyChecks = {
    toolInputSchemaJson: member<EarlyChecks['toolInputSchemaJson']>(mcp, 'toolInputSchemaJson', 'function').bind(mcp),
    // Version 2.0 has no scope checks to put off.
    resolveScopeChallenge: Reflect.get(mcp, 'resolveScopeChallenge') ?? (() => undefined),
  };
  Object.assign(mcp, replace(own));
  return own;
}

function member<T>(holder: object, name: string, type: 'object' | 'function'): T {
  const value = Reflect.get(holder, name);
  if (value && typeof value === type) return value;
  throw new Error(
    `guard() cannot protect this server: its SDK lacks the expected ${name}. ` +
      'It needs @modelcontextprotocol/sdk 1.12 or later, or @modelcontextprotocol/server 2.0 or later.',
  );
}
