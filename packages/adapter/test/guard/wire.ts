import { EventSourceParserStream } from 'eventsource-parser/stream';

const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
};
const HELLO = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };

/** Collects a stream's messages as they come. */
function collect(response) {
  const messages = [];
  const reader = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  let open: (value?: unknown) => void;
  const first = new Promise((resolve) => {
    open = resolve;
  });
  const ended = (async () => {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      if (next.value.data) messages.push(JSON.parse(next.value.data));
      open();
    }
  })();
  return { messages, first, ended, close: () => reader.cancel() };
}

/** A client that hides nothing of an answer, as the SDKs' own do. */
export async function connect(fetch, { modern = false, as = 'viewer', url = 'http://127.0.0.1/mcp', ...rest } = {}) {
  const { authInfo, session: lent, capabilities = {} } = rest;
  let session = lent;

  function open(method, body, extra = {}) {
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': modern ? '2026-07-28' : '2025-11-25',
      ...(as && { authorization: `Bearer ${as}` }),
      ...(session && { 'mcp-session-id': session }),
      ...extra,
    };
    return fetch(new Request(url, { method, headers, body: JSON.stringify(body) }), authInfo && { authInfo });
  }

  function post(method, params = {}, { id = 1, headers = {} } = {}) {
    if (!modern) return open('POST', { jsonrpc: '2.0', id, method, params }, headers);
    const name = params.name ?? params.uri ?? params.taskId;
    const named = typeof name === 'string' && { 'mcp-name': `=?base64?${Buffer.from(name).toString('base64')}?=` };
    const body = {
      jsonrpc: '2.0',
      id,
      method,
      params: { ...params, _meta: { ...ENVELOPE, 'io.modelcontextprotocol/clientCapabilities': capabilities } },
    };
    return open('POST', body, { 'mcp-method': method, ...named, ...headers });
  }

  async function whole(response) {
    session ??= response.headers.get('mcp-session-id');
    const headers = Object.fromEntries([...response.headers].filter(([name]) => name !== 'mcp-session-id'));
    if (headers['content-type'] !== 'text/event-stream') {
      return { status: response.status, headers, ...(await response.json()) };
    }
    const { messages, ended } = collect(response);
    await ended;
    return { status: response.status, headers, ...messages.pop(), before: messages };
  }

  const send = async (method, params = {}, options = {}) => whole(await post(method, params, options));
  const greet = () => (modern ? send('server/discover') : send('initialize', HELLO));
  const greeting = lent ? undefined : await greet();

  return {
    greeting,
    session,
    open,
    send,
    batch: async (requests) => whole(await open('POST', requests)),
    call: (name, input = { q: 'a' }) => send('tools/call', { name, arguments: input }),
    read: (uri) => send('resources/read', { uri }),
    tools: async () => (await send('tools/list')).result.tools.map(({ name }) => name),
    /** Opens the era's notification stream, subscribed to these URIs. */
    async listen(uris = []) {
      const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
      if (!modern) for (const uri of uris) await send('resources/subscribe', { uri });
      const response = modern
        ? await post('subscriptions/listen', { notifications: { ...lists, resourceSubscriptions: uris } })
        : await open('GET');
      if (!response.ok) return { status: response.status };
      const stream = collect(response);
      const heard = () =>
        stream.messages
          .filter(({ method }) => method && !method.endsWith('/acknowledged'))
          .map(({ method, params }) => params?.uri ?? method.split('/')[1]);
      if (modern) await stream.first;
      return { ...stream, status: response.status, heard };
    },
  };
}

export const codeOf = ({ result, error }) => result?._meta?.['mcp-exposure/error']?.code ?? error?.data?.code;
