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
import { INTERNAL_ERROR, INVALID_PARAMS, RpcError, UNSUPPORTED_VERSION } from './protocol/errors.js';
import { assertLegacyVersion, type RpcRequest, type RpcResponse } from './protocol/message.js';
import { assertStandardHeaders } from './protocol/mirrored.js';
import { type Binding, NO_VALIDATOR } from './server/binding.js';
import type { Server } from './server/server.js';
import { type HttpOptions, mountOnHttp, mountOnStdio } from './server/service.js';
import type { StdioOptions } from './stdio/serve.js';

const MODERN = '2026-07-28';

/** Before 2.4, connecting to a transport does not bind a server to that transport's era. */
class ModernServer extends SdkServer {
  protected override _negotiatedProtocolVersion = MODERN;
}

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
    const server = new (modern ? ModernServer : SdkServer)(info, {
      capabilities,
      instructions,
      jsonSchemaValidator: NO_VALIDATOR,
      ...(modern && { supportedProtocolVersions: [MODERN] }),
    });
    let accepted = false;
    if (handle) {
      server.setRequestHandler(request.method as 'ping', () => {
        accepted = true;
        return handle() as Promise<Record<string, never>>;
      });
    }

    // The answer is taken before it becomes a Response.
    const classification = modern ? { era: 'modern' as const, revision: MODERN } : { era: 'legacy' as const };
    const transport = new PerRequestHTTPServerTransport({ classification });
    await server.connect(transport);
    const response = await new Promise<RpcResponse>((resolve) => {
      transport.send = async (response) => resolve(response as RpcResponse);
      transport.onmessage?.(request as JSONRPCRequest, { classification });
    });
    // Before 2.6, bad parameters are reported as an internal error.
    if (!accepted && response.error?.code === INTERNAL_ERROR)
      throw new RpcError(INVALID_PARAMS, response.error.message);
    return response;
  },
};

/**
 * Serves one or more servers over Streamable HTTP, each at its route.
 *
 * @example
 * ```js
 * const handler = createHttpHandler(server, { authenticate: ({ headers }) => accounts.get(headers.get('authorization')) });
 * createServer(handler.node).listen(3000, '127.0.0.1');
 * ```
 */
export function createHttpHandler(servers: Server | readonly Server[], options: HttpOptions): HttpHandler {
  return mountOnHttp(binding, servers, options);
}

/**
 * Serves one server over stdio, and resolves when the input ends.
 *
 * @example
 * ```js
 * await serveStdio(server, { principal: { id: 'me', scopes: ['mcp:read'] } });
 * ```
 */
export function serveStdio(server: Server, options: StdioOptions): Promise<void> {
  return mountOnStdio(binding, server, options);
}
