import { createRegistry, defineServer, memoryStore } from '@mcp-exposure/adapter';
import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { onTestFinished } from 'vitest';

export const ADDRESS = 'http://localhost/mcp';
export const READ_ONLY = { readOnlyHint: true };
export const EXECUTE = 'mcp-adapter-execute-ability';
export const GET_INFO = 'mcp-adapter-get-ability-info';
export const DISCOVER = 'mcp-adapter-discover-abilities';

/** A read-only ability that is served both ways. */
export const ability = (name, more = {}) => ({
  name,
  description: `About ${name}`,
  direct: true,
  public: true,
  annotations: READ_ONLY,
  handler: () => ({ ran: name }),
  ...more,
});

export const codeOf = (answer) => answer.result?._meta?.['mcp-exposure/error']?.code ?? answer.error?.data?.code;

/** Serves a registry in this process. A caller's token is its key in `principals`, which a test may change. */
export function serve(register, { principals = {}, http = {}, bind = createHttpHandler, ...options } = {}) {
  const registry = options.registry ?? createRegistry();
  register?.(registry);
  const log = [];
  const accounts = { alice: { id: 'alice' }, bob: { id: 'bob' }, ...principals };
  const server = (options.define ?? defineServer)({
    id: 'test',
    store: memoryStore(),
    log: (entry) => log.push(entry),
    ...Object.fromEntries(Object.entries(options).filter(([key]) => key !== 'define')),
    registry,
  });
  const handler = bind(server, { authenticate: ({ headers }) => accounts[headers.get('authorization')], ...http });
  onTestFinished(() => handler.close());
  const as = (token, settings) => caller(handler, token, settings);
  return { registry, server, handler, log, accounts, as, alice: as('alice'), bob: as('bob') };
}

/** Speaks raw JSON-RPC, so that nothing of an answer is dropped. */
export function caller(handler, token, { modern = false, session = undefined, capabilities = {} } = {}) {
  const base = { authorization: token, ...(session && { 'mcp-session-id': session }) };
  const fetch = (init) => handler.fetch(new Request(ADDRESS, { ...init, headers: { ...base, ...init.headers } }));
  const post = (body, headers = {}, signal = undefined) =>
    fetch({
      method: 'POST',
      signal,
      headers: { 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });

  function send(method, params = {}, { signal = undefined, headers = {}, id = 1 } = {}) {
    if (!modern) return post({ jsonrpc: '2.0', id, method, params }, headers, signal);
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': capabilities,
      ...params._meta,
    };
    const name = `=?base64?${Buffer.from(params.name ?? params.uri ?? '').toString('base64')}?=`;
    const mirrored = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method, 'mcp-name': name };
    return post({ jsonrpc: '2.0', id, method, params: { ...params, _meta } }, { ...mirrored, ...headers }, signal);
  }
  const request = async (...args) => (await messagesOf(await send(...args))).at(-1);
  const call = (name, args = {}, options = undefined) => request('tools/call', { name, arguments: args }, options);
  const hello = { protocolVersion: '2025-11-25', capabilities, clientInfo: { name: 'tester', version: '1' } };

  return {
    fetch,
    post,
    send,
    request,
    call,
    session,
    execute: (name, parameters = {}) => call(EXECUTE, { ability_name: name, parameters }),
    tools: async () => (await request('tools/list')).result.tools.map(({ name }) => name),
    abilities: async () => (await call(DISCOVER)).result.structuredContent.abilities.map(({ name }) => name),
    counts: async () => (await call('get-site-info')).result.structuredContent.tools,
    instructions: async () =>
      (await request(...(modern ? ['server/discover'] : ['initialize', hello]))).result.instructions,
    /** The same caller, in a session if its era has them. */
    async open() {
      if (modern) return this;
      const opened = await send('initialize', hello);
      return caller(handler, token, { session: opened.headers.get('mcp-session-id') });
    },
    /** Opens the notification stream of either era. */
    async listen(uris = []) {
      if (!modern) {
        for (const uri of uris) await request('resources/subscribe', { uri });
        return follow(await fetch({ method: 'GET' }));
      }
      const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
      const stream = follow(
        await send('subscriptions/listen', { notifications: { ...lists, resourceSubscriptions: uris } }),
      );
      return { ...stream, acknowledged: await stream.next() };
    },
  };
}

export async function messagesOf(response) {
  const text = await response.text();
  if (response.headers.get('content-type') === 'application/json') return [JSON.parse(text)];
  return [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
}

/** `next` gives a stream's next message, or nothing once it has ended. In this process each chunk is one event. */
export function follow(response) {
  const reader = response.body.getReader();
  return {
    status: response.status,
    cancel: () => reader.cancel(),
    async next() {
      const { value } = await reader.read();
      return value && JSON.parse(/\{.*\}/.exec(Buffer.from(value).toString())[0]);
    },
  };
}

/** A promise with its resolver. */
export function latch() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
