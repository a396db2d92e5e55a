import { randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { guard } from '@mcp-exposure/adapter/guard';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { annotations, callerOf, info, listed, maySee, resultOf, type Tool } from './catalog.js';
import { policy } from './policy.js';

/** As SDK 1 recommends: a server for each session. Plain JSON answers cost it less than streams. */
function withSessions(build: (caller: string | undefined) => Pick<Server, 'connect'>): RequestListener {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();
  return async (request, response) => {
    const known = sessions.get(request.headers['mcp-session-id']);
    if (known) return known.handleRequest(request, response);
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: true,
      onsessioninitialized: (id): void => void sessions.set(id, transport),
    });
    await build(callerOf(request.headers.authorization)).connect(transport);
    return transport.handleRequest(request, response);
  };
}

function build(tools: Tool[]): McpServer {
  const server = new McpServer(info);
  for (const { name, description, input } of tools) {
    server.registerTool(name, { description, inputSchema: input, annotations }, resultOf);
  }
  return server;
}

export const mcpServer = (tools: Tool[]): RequestListener => withSessions(() => build(tools));

export const guarded = (tools: Tool[]): RequestListener => withSessions(() => guard(build(tools), policy));

/** A hand-written filter over definitions that were converted once. */
export function lowLevel(tools: Tool[]): RequestListener {
  const definitions = tools.map((tool) => ({ restricted: tool.restricted, definition: listed(tool) }));
  return withSessions((caller) => {
    const server = new Server(info, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: definitions.filter(({ restricted }) => maySee(caller, restricted)).map(({ definition }) => definition),
    }));
    return server;
  });
}
