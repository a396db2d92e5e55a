import { FastMCP } from 'fastmcp';
import { annotations, callerOf, info, maySee, resultOf, type Tool } from './catalog.js';

/** With sessions, `authenticate` and `canAccess`, as its guide shows. It caches each session's list. */
export async function startFastMcp(tools: Tool[], port: number): Promise<void> {
  const server = new FastMCP<{ caller?: string }>({
    ...info,
    authenticate: async ({ headers }) => ({ caller: callerOf(headers.authorization) }),
    // Both would have it send requests to a client that only ever lists.
    ping: { enabled: false },
    roots: { enabled: false },
    // It warns at each handshake that the client declared no capabilities.
    logger: { ...console, warn() {} },
  });
  server.addTools(
    tools.map(({ name, description, input, restricted }) => ({
      name,
      description,
      annotations,
      parameters: input,
      canAccess: ({ caller }) => maySee(caller, restricted),
      execute: async (parsed) => resultOf(parsed as Record<string, unknown>),
    })),
  );
  await server.start({
    transportType: 'httpStream',
    httpStream: { host: '127.0.0.1', port, endpoint: '/mcp', enableJsonResponse: true },
  });
}
