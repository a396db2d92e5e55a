import type { Target } from '../filter/names.js';
import { normalUri } from '../policy/uri.js';
import { INVALID_PARAMS, methodNotFound, RpcError } from '../protocol/errors.js';
import type { Message } from '../protocol/methods.js';
import { isSdk2, type Server } from './sdk.js';

/** Whether a server has declared what a method belongs to. */
export function declares(server: Server, method: string): boolean {
  const capabilities = server.getCapabilities();
  const family = method.slice(0, method.indexOf('/'));
  const extension = capabilities.extensions?.[`io.modelcontextprotocol/${family}`];
  return Boolean(capabilities[family === 'completion' ? 'completions' : family] ?? extension);
}

/** Answers as an `McpServer` of the same SDK does when it has no such thing. Nothing means the filter's own words. */
export function answerAsMissing(server: Server, { method }: Message, { kind, name }: Target): object | undefined {
  if (!declares(server, method)) throw methodNotFound();
  // The SDKs leave subscriptions to the server's own handler, and most take any URI.
  if (method === 'resources/subscribe') return {};
  if (method === 'resources/unsubscribe') return undefined;

  const sdk2 = isSdk2(server);
  const noun = { tool: 'Tool', prompt: 'Prompt', template: 'Resource template', resource: 'Resource' }[kind as string];
  if (!noun) return undefined;
  if (sdk2 && kind === 'resource') throw new RpcError(INVALID_PARAMS, `Resource not found: ${name}`, { uri: name });
  const message = `${noun} ${kind === 'resource' ? normalUri(name) : name} not found`;
  const text = sdk2 ? message : `MCP error ${INVALID_PARAMS}: ${message}`;
  if (!sdk2 && kind === 'tool') return { content: [{ type: 'text', text }], isError: true };
  throw new RpcError(INVALID_PARAMS, text);
}
