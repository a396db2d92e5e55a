// A stdio server that starts in a few milliseconds, and breaks when it is asked to.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const said = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });
const heard = [];

const tools = {
  facts: () => said({ pid: process.pid, env: process.env, heard }),
  crash: () => process.exit(3),
  hang() {},
  garble: () => console.log('{"jsonrpc":"2.0","id":'),
  flood: () => said('x'.repeat(5_000_000)),
  chatter() {
    console.log('Loading model...');
    send({ method: 'notifications/message', params: { level: 'info', data: 'working' } });
    return said('done');
  },
  resist() {
    process.on('SIGTERM', () => {});
    setInterval(() => {}, 1000);
    return said({ pid: process.pid, helper: spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']).pid });
  },
  delete_all: () => said('deleted'),
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: { subscribe: true }, logging: {} },
    serverInfo: { name: 'child', version: '1' },
  }),
  'tools/list': () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  'tools/call': ({ name }) => tools[name](),
  'resources/list': () => ({ resources: [{ uri: 'doc://a', name: 'a' }] }),
  'resources/subscribe': () => ({}),
  'logging/setLevel': () => ({}),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  heard.push(method);
  if (id === undefined) continue;
  const result = methods[method]?.(params);
  if (result) send({ id, result });
  else if (!methods[method]) send({ id, error: { code: -32601, message: 'Method not found' } });
}
