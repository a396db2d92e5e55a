/**
 * Serves on `@modelcontextprotocol/sdk`: every protocol version up to 2025-11-25.
 *
 * @module
 */
import { Server as SdkServer } from '@modelcontextprotocol/sdk/server/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  ClientRequestSchema,
  JSONRPCMessageSchema,
  type JSONRPCRequest,
  type PingRequestSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import type { HttpHandler } from './http/handler.js';
import { INVALID_PARAMS, INVALID_REQUEST, RpcError } from './protocol/errors.js';
import { assertLegacyVersion, type RpcResponse } from './protocol/message.js';
import { describeIssues } from './protocol/schema.js';
import { type Binding, NO_VALIDATOR } from './server/binding.js';
import type { Server } from './server/server.js';
import { type HttpOptions, mountOnHttp, mountOnStdio } from './server/service.js';
import type { StdioOptions } from './stdio/serve.js';

if (!SUPPORTED_PROTOCOL_VERSIONS.includes('2025-03-26')) {
  throw new Error('@mcp-exposure/adapter/sdk1 needs version 1.12 or later of @modelcontextprotocol/sdk.');
}

const SCHEMAS = new Map(ClientRequestSchema.options.map((schema) => [schema.shape.method.value as string, schema]));

const binding: Binding = {
  classify(message, headers) {
    if (!JSONRPCMessageSchema.safeParse(message).success) {
      throw new RpcError(INVALID_REQUEST, 'The message is not valid JSON-RPC');
    }
    assertLegacyVersion(message, headers, SUPPORTED_PROTOCOL_VERSIONS);
    return 'legacy';
  },

  async answer({ request, info, capabilities, instructions, handle }) {
    // This SDK would report bad parameters as an internal error.
    const schema = SCHEMAS.get(request.method);
    const issues = schema?.safeParse(request).error?.issues;
    if (issues) throw new RpcError(INVALID_PARAMS, `Invalid params for ${request.method}: ${describeIssues(issues)}`);

    const server = new SdkServer(info, { capabilities, instructions, jsonSchemaValidator: NO_VALIDATOR });
    if (schema && handle) server.setRequestHandler(schema as typeof PingRequestSchema, handle);

    const transport: Transport = { start: async () => {}, close: async () => {}, send: async () => {} };
    await server.connect(transport);
    // The adapter declares no tasks, and the spec then has a server ignore a request for one.
    const { task: _, ...params } = request.params ?? { task: undefined };
    return new Promise((resolve) => {
      transport.send = async (response) => resolve(response as RpcResponse);
      transport.onmessage?.({ ...request, params } as JSONRPCRequest);
    });
  },
};

/** Serves one or more servers over Streamable HTTP, each at its route. */
export function createHttpHandler(servers: Server | readonly Server[], options: HttpOptions): HttpHandler {
  return mountOnHttp(binding, servers, options);
}

/** Serves one server over stdio, and resolves when the input ends. */
export function serveStdio(server: Server, options: StdioOptions): Promise<void> {
  return mountOnStdio(binding, server, options);
}
