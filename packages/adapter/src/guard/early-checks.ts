import type { Entry } from './catalog.js';
import type { Exchange } from './exchange.js';
import type { Guarded, Message, RequestContext } from './sdk.js';
import { showingOnly } from './view.js';

/**
 * SDK 2 checks an item's scopes and `Mcp-Param` headers before dispatch, and on 2026-07-28 before the server is even
 * connected. Either answer shows that the item exists, so both wait until the caller is known to see it.
 */
export interface EarlyChecks {
  /** Says how to find the caller when a connected transport asks for a scope challenge. */
  admitWith(admit: (context: RequestContext) => Promise<Exchange>): void;
  /** Makes the checks that `createMcpHandler` was kept from making. Resolves to its refusal, if there is one. */
  run(exchange: Exchange, message: Message, request: Request): Promise<Response | undefined>;
}

const CHECKED = ['tools/call', 'prompts/get', 'resources/read'];

export function deferEarlyChecks({ mcp }: Guarded): EarlyChecks {
  const schemaOf = mcp.toolInputSchemaJson?.bind(mcp);
  const challengeOf = mcp.resolveScopeChallenge?.bind(mcp);
  if (!schemaOf || !challengeOf) return { admitWith() {}, run: async () => undefined };
  mcp.toolInputSchemaJson = (name) => (mcp.server.transport ? schemaOf(name) : undefined);

  /** A refusal is left for dispatch, which gets the same one from the exchange. */
  const visibleIn = async (exchange: Exchange, message: Message): Promise<Entry[]> =>
    CHECKED.includes(message.method ?? '') ? exchange.lookUp(message).catch(() => []) : [];

  return {
    admitWith(admit) {
      mcp.resolveScopeChallenge = async (context) => {
        if (!mcp.server.transport) return undefined;
        const found = await visibleIn(await admit(context), context.request);
        return found.length > 0 ? showingOnly(mcp, found, async () => challengeOf(context)) : undefined;
      };
    },
    async run(exchange, message, request) {
      const found = await visibleIn(exchange, message);
      const schema = found[0]?.item.kind === 'tool' ? schemaOf(found[0].item.name) : undefined;
      const mirrored = JSON.stringify(schema)?.includes('"x-mcp-header"');
      if (!mirrored && !found.some(({ registration }) => registration.scopeChallenge)) return undefined;

      // The SDK keeps both checks to itself, so a server with no handlers takes the request through them.
      const sdk = await import('@modelcontextprotocol/server');
      const checker = Object.assign(new sdk.McpServer({ name: 'guard', version: '0' }), {
        toolInputSchemaJson: () => schema,
        resolveScopeChallenge: mcp.resolveScopeChallenge,
      });
      const options = { parsedBody: message, authInfo: exchange.credentials.authInfo };
      const response = await sdk.createMcpHandler(() => checker).fetch(request, options);
      // "Method not found" means that the request got past them.
      return response.status === 404 ? undefined : response;
    },
  };
}
