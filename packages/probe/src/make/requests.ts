import type { JsonObject } from '../model/json.js';
import type { AbilityTools } from '../model/plan.js';
import type { McpRequest } from '../wire/message.js';
import { mirroredHeaders } from './arguments.js';

const call = (name: string, args: JsonObject, schema?: unknown): McpRequest => ({
  method: 'tools/call',
  params: { name, arguments: args },
  mirrored: mirroredHeaders(schema, args),
});

/** The requests that name an item. */
export const requests = {
  call,
  prompt: (name: string, args: JsonObject): McpRequest => ({
    method: 'prompts/get',
    params: { name, arguments: args },
  }),
  read: (uri: string): McpRequest => ({ method: 'resources/read', params: { uri } }),
  complete: (of: 'prompt' | 'resource', name: string, argument: string, value = ''): McpRequest => ({
    method: 'completion/complete',
    params: {
      ref: of === 'prompt' ? { type: 'ref/prompt', name } : { type: 'ref/resource', uri: name },
      argument: { name: argument, value },
    },
  }),
  subscribe: (uri: string, stateless: boolean): McpRequest =>
    stateless
      ? { method: 'subscriptions/listen', params: { notifications: { resourceSubscriptions: [uri] } } }
      : { method: 'resources/subscribe', params: { uri } },
  unsubscribe: (uri: string): McpRequest => ({ method: 'resources/unsubscribe', params: { uri } }),
  getInfo: (tools: AbilityTools, name: string): McpRequest => call(tools.getInfo, { [tools.nameArgument]: name }),
  execute: (tools: AbilityTools, name: string, args: JsonObject): McpRequest =>
    call(tools.execute, { [tools.nameArgument]: name, [tools.parametersArgument]: args }),
};
