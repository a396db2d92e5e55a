import type { Item } from '../policy/visibility.js';
import type { Catalog } from './catalog.js';
import type { Credentials, Rules } from './rules.js';

// All that the guard assumes about the two SDKs' insides is declared and checked in this file.

export type Json = Record<string, unknown>;

export interface Message {
  jsonrpc?: string;
  method?: string;
  params?: Json;
}

/** What a handler is told about its request: SDK 1's two members, or SDK 2's. */
export interface RequestContext {
  authInfo?: Credentials['authInfo'];
  requestInfo?: { headers: Record<string, string> };
  http?: { req?: Request; authInfo?: Credentials['authInfo'] };
}

export type Handler = (request: Message, context: RequestContext) => Promise<Json>;

/** One registered tool, prompt, resource or template. */
export interface Registration {
  enabled: boolean;
  annotations?: { readOnlyHint?: boolean };
  scopeChallenge?: unknown;
  resourceTemplate?: {
    uriTemplate: { variableNames: string[]; match(uri: string): unknown; expand(variables: Json): string };
  };
}

export type Registries = Record<Item['kind'], Record<string, Registration>>;

export interface Transport {
  sessionId?: string;
  onclose?(): void;
  send(message: Message, options?: unknown): Promise<void>;
  /** The Node transports hand each request to a web-standard one. */
  _webStandardTransport?: Transport;
  handleRequest?(request: Request, options?: Pick<Credentials, 'authInfo'>): Promise<Response>;
  /** Only SDK 2's transport for one 2026-07-28 request has both of these. */
  _classification?: unknown;
  handleMessage?(message: Message, extra: Pick<Credentials, 'authInfo'> & { request: Request }): Promise<Response>;
}

export interface LowLevelServer {
  transport?: Transport;
  fallbackRequestHandler?: Handler;
  _requestHandlers: Map<string, Handler>;
  /** SDK 2: the handler inside its middleware. */
  _resolveRequestHandler?(method: string): Handler | undefined;
  _servedModernEra?(): boolean;
  _onrequest(request: Json): void;
  connect(transport: Transport): Promise<void>;
  close(): Promise<void>;
  getCapabilities(): { resources?: { subscribe?: boolean }; extensions?: Json };
  getClientVersion(): { name: string; version: string } | undefined;
}

export interface McpServer {
  server: LowLevelServer;
  registerTool(name: string, config: Json, handler: () => Promise<Json>): unknown;
  toolInputSchemaJson?(name: string): Json | undefined;
  resolveScopeChallenge?(context: { request: Message; authInfo?: Credentials['authInfo'] }): unknown;
}

/** One guarded server. */
export interface Guarded {
  mcp: McpServer;
  rules: Rules;
  catalog: Catalog;
  /** The SDK's own handler of a method, on a server with nothing registered. */
  emptyTwin(method: string): Handler;
}

export const REGISTRY_FIELDS: Record<Item['kind'], string> = {
  tool: '_registeredTools',
  prompt: '_registeredPrompts',
  resource: '_registeredResources',
  template: '_registeredResourceTemplates',
};

const INSTALLERS = {
  'tools/call': ['setToolRequestHandlers', '_toolHandlersInitialized'],
  'prompts/get': ['setPromptRequestHandlers', '_promptHandlersInitialized'],
  'resources/read': ['setResourceRequestHandlers', '_resourceHandlersInitialized'],
  'completion/complete': ['setCompletionRequestHandler', '_completionHandlerInitialized'],
} as const;

const taken = new WeakSet<object>();

export function assertGuardable(candidate: object, { options }: Rules): McpServer {
  const mcp = candidate as McpServer;
  if (typeof mcp?.registerTool !== 'function' || !mcp.server) {
    throw new TypeError('guard() takes an McpServer, not a low-level Server, a factory or a handler.');
  }
  if (taken.has(mcp)) throw new Error('This server is guarded already.');
  if (mcp.server.transport) throw new Error('This server is connected already. Call guard() before connect().');
  const missing = missingPart(mcp);
  if (missing) {
    throw new Error(
      `guard() cannot protect this server: its SDK lacks the expected ${missing}. ` +
        'It supports @modelcontextprotocol/sdk 1.32 and @modelcontextprotocol/server 2.6.',
    );
  }
  if (options.resources && mcp.server.getCapabilities().extensions?.['io.modelcontextprotocol/skills']) {
    throw new Error(
      'guard() cannot hide resources on this server: the skills extension serves them by its own methods.',
    );
  }
  taken.add(mcp);
  return mcp;
}

function missingPart(mcp: McpServer): string | undefined {
  const { server } = mcp;
  const lacking = (holder: object, names: string[], type: string): string | undefined =>
    names.find((name) => typeof (holder as Json)[name] !== type);
  const sdk2 = 'use' in server;
  const installers = Object.values(INSTALLERS);
  return (
    lacking(mcp, Object.values(REGISTRY_FIELDS), 'object') ??
    lacking(
      mcp,
      installers.map(([method]) => method),
      'function',
    ) ??
    lacking(
      mcp,
      installers.map(([, flag]) => flag),
      'boolean',
    ) ??
    lacking(mcp, sdk2 ? ['toolInputSchemaJson', 'resolveScopeChallenge'] : [], 'function') ??
    lacking(server, sdk2 ? ['_resolveRequestHandler', '_servedModernEra'] : [], 'function') ??
    lacking(server, ['_onrequest', 'connect', 'getCapabilities', 'getClientVersion'], 'function') ??
    (server._requestHandlers instanceof Map ? undefined : '_requestHandlers') ??
    (dispatchCanBeIntercepted(server) ? undefined : 'way of looking up request handlers')
  );
}

const proven = new WeakSet<object>();

/** Names prove little, so a request is sent through a stand-in, once for each implementation of dispatch. */
function dispatchCanBeIntercepted(server: LowLevelServer): boolean {
  if (proven.has(server._onrequest)) return true;
  const standIn: LowLevelServer = Object.assign(Object.create(server), {
    _requestHandlers: new Map(),
    fallbackRequestHandler: undefined,
  });
  interceptHandlers(standIn, () => void proven.add(server._onrequest));
  standIn._onrequest({ jsonrpc: '2.0', id: 0, method: 'tools/list' });
  return proven.has(server._onrequest);
}

/** Has `wrap` choose each request's handler, whenever and however the server's own one was set. */
export function interceptHandlers(
  server: LowLevelServer,
  wrap: (method: string, handler: Handler | undefined) => Handler | undefined,
): void {
  const handlers = server._requestHandlers;
  const resolve = server._resolveRequestHandler?.bind(server);
  if (resolve) server._resolveRequestHandler = (method) => wrap(method, resolve(method));
  else {
    const get = handlers.get.bind(handlers);
    handlers.get = (method) => wrap(method, get(method) ?? server.fallbackRequestHandler);
  }
}

/**
 * Hidden and missing names both go to these handlers, so both get the SDK's own words for the era, and neither reaches
 * the server's code, which might run the one or suggest a name for the other.
 */
export function emptyTwinOf(mcp: McpServer): Guarded['emptyTwin'] {
  return (method) => {
    const [install, installed] = INSTALLERS[method as keyof typeof INSTALLERS];
    const server = Object.assign(Object.create(mcp.server), {
      _requestHandlers: new Map(),
      _customSchemaRequestMethods: new Set(),
      setRequestHandler: Object.getPrototypeOf(mcp.server).setRequestHandler,
      registerCapabilities() {},
      assertRequestHandlerCapability() {},
    });
    const registries = Object.fromEntries(Object.values(REGISTRY_FIELDS).map((field) => [field, { value: {} }]));
    Object.assign(Object.create(mcp, registries), { server, [installed]: false })[install]();
    return server._requestHandlers.get(method);
  };
}
