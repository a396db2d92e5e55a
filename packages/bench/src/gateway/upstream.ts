// The server behind every proxy, as cheap as it can be. Usage: upstream.js http|stdio TOOLS
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { answerParent } from '../child.js';
import { annotations, info, listed, makeTools, resultOf, type Tool, toolName } from '../servers/catalog.js';

const PAGE = 2500;
const [transport, count] = process.argv.slice(2);
const first = JSON.stringify({ ...listed(makeTools(1)[0] as Tool), annotations });
const tools = Array.from({ length: Number(count) }, (_, index) =>
  first.replace(toolName(0), toolName(index)).replaceAll('collection 0', `collection ${index}`),
);

function answer(line: string): { method?: string; body?: string } {
  const { id, method, params = {} } = JSON.parse(line);
  if (id === undefined) return {};
  const reply = (member: string): { method: string; body: string } => ({
    method,
    body: `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${member}}`,
  });
  if (method === 'tools/call') return reply(`"result":${JSON.stringify(resultOf(params.arguments))}`);
  if (method === 'initialize') {
    const result = { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: info };
    return reply(`"result":${JSON.stringify(result)}`);
  }
  if (method !== 'tools/list') return reply('"error":{"code":-32601,"message":"Method not found"}');
  const end = Number(params.cursor ?? 0) + PAGE;
  return reply(
    `"result":{"tools":[${tools.slice(end - PAGE, end)}]${end < tools.length ? `,"nextCursor":"${end}"` : ''}}`,
  );
}

export type UpstreamMethods = { url(): string };

if (transport === 'stdio') {
  for await (const line of createInterface(process.stdin)) {
    const { body } = answer(line);
    if (body) process.stdout.write(`${body}\n`);
  }
} else {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { method, body } = answer(await text(request).catch(() => '{}'));
    const session = method === 'initialize' && { 'mcp-session-id': randomUUID() };
    return response.writeHead(body ? 200 : 202, { 'content-type': 'application/json', ...session }).end(body);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  answerParent({ url: () => `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp` });
}
