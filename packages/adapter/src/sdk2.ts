/**
 * Serves on `@modelcontextprotocol/server`: protocol 2026-07-28, and every version up to 2025-11-25.
 *
 * @module
 */
import {
  classifyInboundRequest,
  type JSONRPCRequest,
  PerRequestHTTPServerTransport,
  Server as SdkServer,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import type { HttpHandler } from './http/handler.js';
import { RpcError, UNSUPPORTED_VERSION } from './protocol/errors.js';
import { assertLegacyVersion, type RpcRequest, type RpcResponse } from './protocol/message.js';
import { assertStandardHeaders } from './protocol/mirrored.js';
import { type Binding, NO_VALIDATOR } from './server/binding.js';
import type { Server } from './server/define.js';
import { type HttpOptions, mountOnHttp, mountOnStdio } from './server/service.js';
import type { StdioOptions } from './stdio/serve.js';

const MODERN = '2026-07-28';

const binding: Binding = {
  classify(body, headers) {
    const outcome = classifyInboundRequest({
      httpMethod: 'POST',
      body,
      protocolVersionHeader: headers?.get('mcp-protocol-version') ?? undefined,
      mcpMethodHeader: headers?.get('mcp-method') ?? undefined,
    });
    if (outcome.kind === 'reject') throw new RpcError(outcome.code, outcome.message, outcome.data);
    if (outcome.kind === 'legacy') {
      assertLegacyVersion(body, headers, SUPPORTED_PROTOCOL_VERSIONS);
      return 'legacy';
    }
    const requested = outcome.classification.revision;
    if (requested !== MODERN) {
      throw new RpcError(UNSUPPORTED_VERSION, 'Unsupported protocol version', { supported: [MODERN], requested });
    }
    if (headers && outcome.messageKind === 'request') assertStandardHeaders(headers, body as RpcRequest, MODERN);
    return 'modern';
  },

  async answer({ request, modern, info, capabilities, instructions, handle }) {
    const server = new SdkServer(info, {
      capabilities,
      instructions,
      jsonSchemaValidator: NO_VALIDATOR,
      ...(modern && { supportedProtocolVersions: [MODERN] }),
    });
    if (handle) server.setRequestHandler(request.method as 'ping', handle as () => Promise<Record<string, never>>);

    // Connecting to this transport is what binds a server to an era. Its answer is taken before it becomes a Response.
    const classification = modern ? { era: 'modern' as const, revision: MODERN } : { era: 'legacy' as const };
    const transport = new PerRequestHTTPServerTransport({ classification });
    await server.connect(transport);
    return new Promise((resolve) => {
      transport.send = async (response) => resolve(response as RpcResponse);
      transport.onmessage?.(request as JSONRPCRequest, { classification });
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
