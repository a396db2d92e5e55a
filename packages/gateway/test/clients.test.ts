import { PassThrough } from 'node:stream';
import { memoryStore } from '@mcp-exposure/adapter';
import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Http1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { conformanceServer } from '../../../fixtures/src/conformance/index.js';
import { listen } from '../../../fixtures/src/sdk/listen.js';
import { CHILD, eventually, start } from './harness.js';

const server = conformanceServer();
const upstream = await listen(createHttpHandler(server, { authenticate: () => ({ id: 'gateway' }) }).node);
afterAll(upstream.close);

const info = { name: 'tester', version: '1' };
const capabilities = { sampling: {}, elicitation: {} };
const CLIENTS = {
  'SDK 1': [() => new Client1(info, { capabilities }), Http1],
  'SDK 2': [() => new Client2(info, { capabilities, versionNegotiation: { mode: 'auto' } }), Http2],
};
const config = {
  callers: { ada: { token: 'ada', roles: ['tester'] } },
  roles: { tester: { tools: ['*'], prompts: ['*'], resources: ['*'], deny: ['test_image_content'] } },
};

async function connect(name, transport, { gateway, url }) {
  const [make, Http] = CLIENTS[name];
  const client = make();
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  if (transport === 'stdio') void gateway.serveStdio({ caller: 'ada', stdin, stdout });
  const requestInit = { headers: { authorization: 'Bearer ada' } };
  // The framing is the same both ways.
  await client.connect(
    transport === 'stdio' ? new StdioServerTransport(stdout, stdin) : new Http(new URL(url), { requestInit }),
  );
  onTestFinished(() => client.close());
  return client;
}

const cases = Object.keys(CLIENTS).flatMap((name) => ['HTTP', 'stdio'].map((transport) => [name, transport]));

test.for(cases)('the client of %s works through it over %s', async ([name, transport]) => {
  const started = await start({ ...config, upstream: { url: upstream.url } });
  const client = await connect(name, transport, started);
  const modern = name === 'SDK 2';
  const heard = [];
  const answer = async () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Oslo' } });
  if (modern) client.setRequestHandler('sampling/createMessage', answer);
  else client.fallbackRequestHandler = answer;
  client.fallbackNotificationHandler = async ({ method, params }) => void heard.push(params?.uri ?? method);
  const call = (tool, input = {}, options = {}) =>
    client.callTool({ name: tool, arguments: input }, ...(modern ? [] : [undefined]), options);

  expect((await client.listTools()).tools.map((tool) => tool.name)).not.toContain('test_image_content');
  await expect(call('test_image_content')).rejects.toThrow('Tool not found');
  expect((await call('test_custom_headers', { region: 'Köln' })).structuredContent).toEqual({ region: 'Köln' });
  expect(JSON.stringify(await call('test_input_required_result_sampling'))).toContain('Oslo');
  const progress = [];
  await call('test_tool_with_progress', {}, { onprogress: (step) => progress.push(step.progress) });
  expect(progress.slice(0, 2)).toEqual([0, 50]);
  expect((await client.readResource({ uri: 'test://template/7/data' })).contents).toHaveLength(1);

  const uri = 'test://watched-resource';
  await (modern
    ? client.listen({ toolsListChanged: true, resourceSubscriptions: [uri] })
    : client.subscribeResource({ uri }));
  await eventually(async () => {
    await server.resourceUpdated(uri);
    expect(heard).toContain(uri);
  });
  await started.gateway.controls.setEnabled('test_simple_text', false);
  await eventually(() => expect(heard).toContain('notifications/tools/list_changed'));
});

test('a client that tries the newer protocol first falls back to that of the child', async () => {
  const client = await connect(
    'SDK 2',
    'HTTP',
    await start({ ...config, upstream: { command: CHILD } }, { store: memoryStore() }),
  );
  expect(client.getNegotiatedProtocolVersion()).toBe('2025-11-25');
  expect((await client.callTool({ name: 'delete_all' })).content[0].text).toBe('"deleted"');
});
