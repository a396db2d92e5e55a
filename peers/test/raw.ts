import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';

/** The official client, as one of a config's principals: a witness that shares nothing with the kit. */
export async function rawClient({ url, principals }, name) {
  const { headers, command } = principals[name];
  const client = new Client({ name: 'raw', version: '1.0.0' });
  await client.connect(
    command
      ? new StdioClientTransport({ command: command[0], args: command.slice(1), stderr: 'ignore' })
      : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
  onTestFinished(() => client.close());
  return {
    tools: async () => (await client.listTools()).tools.map((tool) => tool.name),
    served: (tool, args = {}) =>
      client.callTool({ name: tool, arguments: args }).then(
        ({ isError }) => !isError,
        () => false,
      ),
  };
}

/** The tools that a report says `owner` is listed and `stranger` is not. */
export const hiddenTools = ({ matrix }, owner, stranger) =>
  matrix
    .filter(
      ({ surface, visibleTo }) => surface === 'tools' && visibleTo.includes(owner) && !visibleTo.includes(stranger),
    )
    .map(({ name }) => name)
    .sort();
