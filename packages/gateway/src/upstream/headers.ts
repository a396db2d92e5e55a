import { type Message, versionOf } from './transport.js';

const PLAIN = /^(?!=\?base64\?.*\?=$)[!-~]([ -~]*[!-~])?$/;

export const headerValue = (text: string): string =>
  PLAIN.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;

/** Written from the message, never copied from the caller, so that the upstream reads one name in both places. */
export function standardHeaders(message: Message): Record<string, string> {
  const version = versionOf(message);
  if (typeof version !== 'string' || message.method === undefined) return {};
  const { name, uri, taskId } = message.params ?? {};
  const named = message.method === 'resources/read' ? uri : (name ?? taskId);
  return {
    'mcp-protocol-version': headerValue(version),
    'mcp-method': headerValue(message.method),
    ...(typeof named === 'string' && { 'mcp-name': headerValue(named) }),
  };
}
