import type { RequestListener } from 'node:http';
import { guard, guardHandler } from '@mcp-exposure/adapter/guard';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer, Server } from '@modelcontextprotocol/server';
import { annotations, callerOf, info, listed, maySee, resultOf, type Tool } from './catalog.js';
import { policy } from './policy.js';

const callerIn = (request?: Request): string | undefined => callerOf(request?.headers.get('authorization'));

function build(tools: Tool[]): McpServer {
  const server = new McpServer(info);
  for (const { name, description, input } of tools) {
    server.registerTool(name, { description, inputSchema: input, annotations }, resultOf);
  }
  return server;
}

/** As SDK 2 recommends: a server for each request, which registers what that caller may see. */
export function mcpServer(tools: Tool[]): RequestListener {
  return toNodeHandler(
    createMcpHandler(({ requestInfo }) => {
      const caller = callerIn(requestInfo);
      return build(tools.filter(({ restricted }) => maySee(caller, restricted)));
    }),
  );
}

export function guarded(tools: Tool[]): RequestListener {
  return toNodeHandler(guardHandler(createMcpHandler(() => guard(build(tools), policy))));
}

/** A hand-written filter over definitions that were converted once. */
export function lowLevel(tools: Tool[]): RequestListener {
  const definitions = tools.map((tool) => ({ restricted: tool.restricted, definition: listed(tool) }));
  return toNodeHandler(
    createMcpHandler(({ requestInfo }) => {
      const caller = callerIn(requestInfo);
      const server = new Server(info, { capabilities: { tools: {} } });
      server.setRequestHandler('tools/list', () => ({
        tools: definitions.filter(({ restricted }) => maySee(caller, restricted)).map(({ definition }) => definition),
      }));
      return server;
    }),
  );
}
