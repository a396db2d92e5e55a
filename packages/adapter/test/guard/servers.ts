import { randomUUID } from 'node:crypto';
import { completable as completable1 } from '@modelcontextprotocol/sdk/server/completable.js';
import { Server as Server1 } from '@modelcontextprotocol/sdk/server/index.js';
import * as sdk1 from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport as Transport1 } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import * as types1 from '@modelcontextprotocol/sdk/types.js';
import * as sdk2 from '@modelcontextprotocol/server';
import { z } from 'zod';

const SCHEMAS_1 = Object.fromEntries(types1.ClientRequestSchema.options.map((one) => [one.shape.method.value, one]));
const ANY = z.looseObject({});

const one = {
  ...sdk1,
  Server: Server1,
  Transport: Transport1,
  completable: completable1,
  promptArguments: (shape) => shape,
  handle: (mcp, method, handler) => mcp.server.setRequestHandler(SCHEMAS_1[method], handler),
  handleOwn: (server, method, handler) =>
    server.setRequestHandler(z.object({ method: z.literal(method), params: ANY }), ({ params }) => handler(params)),
  callerIn: ({ requestInfo }) => requestInfo?.headers.authorization?.replace('Bearer ', ''),
};
const two = {
  ...sdk2,
  Transport: sdk2.WebStandardStreamableHTTPServerTransport,
  promptArguments: z.object,
  handle: (mcp, method, handler) => mcp.server.setRequestHandler(method, handler),
  handleOwn: (server, method, handler) => server.setRequestHandler(method, { params: ANY }, handler),
  callerIn: ({ http }) => http?.req?.headers.get('authorization')?.replace('Bearer ', ''),
};

function withSessions({ Transport }, build) {
  const open = new Map();
  return async (request, options) => {
    const id = request.headers.get('mcp-session-id');
    if (id) return open.get(id)?.handleRequest(request, options) ?? new Response(null, { status: 404 });
    const transport = new Transport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => open.set(opened, transport),
    });
    await build().connect(transport);
    return transport.handleRequest(request, options);
  };
}

const stateless1 = (build) => async (request, options) => {
  const transport = new Transport1({ enableJsonResponse: true });
  await build().connect(transport);
  return transport.handleRequest(request, options);
};
const handler2 = (build) => sdk2.createMcpHandler(build).fetch;

/** Every way to put an McpServer on HTTP. */
export const SETUPS = [
  { name: 'SDK 1 with sessions', sdk: one, sessions: true, serve: (build) => withSessions(one, build) },
  { name: 'SDK 1 stateless', sdk: one, serve: stateless1 },
  { name: 'SDK 2 with sessions', sdk: two, sessions: true, serve: (build) => withSessions(two, build) },
  { name: 'SDK 2 stateless', sdk: two, serve: handler2 },
  { name: 'SDK 2 on 2026-07-28', sdk: two, modern: true, serve: handler2 },
];
export const WITH_SESSIONS = SETUPS.filter(({ sessions }) => sessions);
export const ON_SDK_2 = SETUPS.filter(({ sdk }) => sdk === two);
export const MODERN = SETUPS[4];

export const text = (value) => ({ content: [{ type: 'text', text: value }] });

/** Registers one item. Each answer names it, and `ran` hears of every callback. */
export function register(sdk, mcp, { kind, name, config = {}, values = ['1', '2'], refuses }, ran = (_name) => {}) {
  const noting =
    (answer) =>
    (...input) => {
      ran(name);
      return answer(...input);
    };
  const complete = noting(() => values);
  const read = noting((uri, variables, context) => {
    if (refuses?.(variables.q, sdk.callerIn(context))) throw new Error('No such page.');
    return { contents: [{ uri: uri.href, text: `${name} served ${uri}` }] };
  });
  if (kind === 'tool') {
    const defaults = { inputSchema: z.object({ q: z.string() }), annotations: { readOnlyHint: true } };
    return mcp.registerTool(
      name,
      { ...defaults, ...config },
      noting(() => text(`${name} ran`)),
    );
  }
  if (kind === 'prompt') {
    const argsSchema = sdk.promptArguments({ q: sdk.completable(z.string(), complete) });
    const messages = [{ role: 'user', content: { type: 'text', text: `${name} rendered` } }];
    return mcp.registerPrompt(
      name,
      { argsSchema, ...config },
      noting(() => ({ messages })),
    );
  }
  if (kind === 'resource') return mcp.registerResource(`at ${name}`, name, config, read);
  const list = noting(() => ({ resources: values.map((q) => ({ name: q, uri: name.replace(/{.*}/, q) })) }));
  return mcp.registerResource(
    `at ${name}`,
    new sdk.ResourceTemplate(name, { list, complete: { q: complete } }),
    config,
    read,
  );
}

export function buildServer(sdk, items, { ran = undefined, capabilities: more = {}, ...options } = {}) {
  const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, ...more };
  const mcp = new sdk.McpServer({ name: 'shop', version: '1.0.0' }, { capabilities, ...options });
  sdk.handle(mcp, 'resources/subscribe', () => ({}));
  sdk.handle(mcp, 'resources/unsubscribe', () => ({}));
  for (const item of items) register(sdk, mcp, item, ran);
  return mcp;
}

export const tool = (name, config = {}) => ({ kind: 'tool', name, config });
export const prompt = (name, config = {}) => ({ kind: 'prompt', name, config });
export const resource = (name, config = {}) => ({ kind: 'resource', name, config });
export const template = (name, values = undefined) => ({ kind: 'template', name, values });

/** The bearer token is the caller's name. */
export function authenticate({ headers }) {
  const id = headers.get('authorization')?.replace('Bearer ', '');
  return id ? { id } : undefined;
}

/** Shows the admin everything, and anyone else what has no "secret" in its name. */
export const secrets = { visible: (item, { principal }) => principal.id === 'admin' || !item.name.includes('secret') };
export const POLICY = { authenticate, tools: secrets, prompts: secrets, resources: secrets, disclosure: 'conceal' };
