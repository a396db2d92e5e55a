import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { createGateway } from '../src/index.js';

export const BIN = fileURLToPath(new URL('../dist/bin.js', import.meta.url));
export const CHILD = [process.execPath, fileURLToPath(new URL('child.js', import.meta.url))];
export const ERAS = ['2025-11-25', '2026-07-28'];
export const META = 'io.modelcontextprotocol/';

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

export const policy = () => ({
  callers: { ada: { token: 'ada', roles: ['admin'] }, bot: { token: 'bot', roles: ['viewer'] } },
  roles: {
    admin: { tools: ['*'], prompts: ['*'], resources: ['*'] },
    viewer: {
      tools: ['search', 'execute_sql', 'tag:public'],
      resources: ['doc://public/*'],
      arguments: { execute_sql: { properties: { database: { enum: ['reports'] } } } },
    },
  },
});

export function fileWith(content, name = 'gateway.yaml') {
  const folder = mkdtempSync(join(tmpdir(), 'gateway-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export async function start(config, options) {
  const [logs, events] = [[], []];
  const gateway = await createGateway(
    typeof config === 'string' ? config : { listen: '0', id: randomUUID(), ...config },
    {
      log: (entry) => logs.push(entry),
      audit: (event) => events.push(event),
      ...options,
    },
  );
  onTestFinished(gateway.close);
  return { gateway, logs, events, url: await gateway.listen() };
}

/** Collects the messages of a response, whether it is JSON or a stream. */
export async function collect(response, messages = []) {
  if (!response.headers.get('content-type')?.includes('event-stream')) {
    const body = await response.text();
    if (body) messages.push(JSON.parse(body));
    return messages;
  }
  let rest = '';
  for await (const part of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + part).split('\n');
    rest = lines.pop();
    messages.push(...lines.filter((line) => line.startsWith('data: ')).map((line) => JSON.parse(line.slice(6))));
  }
  return messages;
}

/** A client that sends exactly what it is told to. */
export function clientOf(url, token, era = ERAS[0]) {
  const modern = era === ERAS[1];
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': era,
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const envelope = { [`${META}protocolVersion`]: era, [`${META}clientCapabilities`]: {} };
  let sent = 0;

  const client = {
    url,
    headers,
    post: (body, { headers: more, ...init } = {}) =>
      fetch(client.url, {
        method: 'POST',
        headers: { ...headers, ...more },
        body: typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', ...body }),
        ...init,
      }),
    begin(method, params = {}, init = {}) {
      const name = params.name ?? params.uri;
      const mirrored = modern && { 'mcp-method': method, ...(name && { 'mcp-name': name }) };
      const given = modern ? { ...params, _meta: { ...envelope, ...params._meta } } : params;
      return client.post({ id: ++sent, method, params: given }, { ...init, headers: { ...mirrored, ...init.headers } });
    },
    async ask(...request) {
      const response = await client.begin(...request);
      const messages = await collect(response);
      return { status: response.status, headers: response.headers, ...messages.pop(), before: messages };
    },
    call: (name, input, more) => client.ask('tools/call', { name, arguments: input, ...more }),
    tools: async () => (await client.ask('tools/list')).result.tools.map(({ name }) => name),
    /** The messages that have come on the session's stream, or on a listen stream. */
    async hear(notifications) {
      const response = await (modern
        ? client.begin('subscriptions/listen', { notifications })
        : fetch(client.url, { headers }));
      const heard = { status: response.status, messages: [], ended: false };
      void collect(response, heard.messages)
        .catch(() => undefined)
        .then(() => (heard.ended = true));
      return heard;
    },
  };
  return client;
}

export async function connect(url, token, era = ERAS[0]) {
  const client = clientOf(url, token, era);
  if (era === ERAS[1]) return client;
  const hello = { protocolVersion: era, capabilities: { sampling: {} }, clientInfo: { name: 'console', version: '1' } };
  client.greeting = await client.ask('initialize', hello);
  client.headers['mcp-session-id'] = client.greeting.headers.get('mcp-session-id');
  await client.post({ method: 'notifications/initialized' });
  return client;
}
