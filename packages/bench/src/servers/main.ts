// One server in a process of its own, so that its CPU time and heap are its alone. Usage: main.js KIND TOOLS
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { answerParent, cpuMs } from '../child.js';
import { makeTools, type Tool } from './catalog.js';
import { type Recording, record } from './recorder.js';

// Loading only the SDK in use halves the start of each child.
const LISTENERS = {
  adapter: async () => (await import('./adapter.js')).adapter,
  'SDK 1 McpServer': async () => (await import('./sdk1.js')).mcpServer,
  'SDK 1 guarded': async () => (await import('./sdk1.js')).guarded,
  'SDK 1 low-level': async () => (await import('./sdk1.js')).lowLevel,
  'SDK 2 McpServer': async () => (await import('./sdk2.js')).mcpServer,
  'SDK 2 guarded': async () => (await import('./sdk2.js')).guarded,
  'SDK 2 low-level': async () => (await import('./sdk2.js')).lowLevel,
} satisfies Record<string, () => Promise<(tools: Tool[]) => RequestListener>>;

export type Kind = keyof typeof LISTENERS | 'fastmcp';

const kind = process.argv[2] as Kind;
const tools = makeTools(Number(process.argv[3]));
const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const { port } = server.address() as AddressInfo;

if (kind === 'fastmcp') {
  // It opens its own socket, and cannot say which port it was given.
  await once(server.close(), 'close');
  await (await import('./fastmcp.js')).startFastMcp(tools, port);
} else {
  server.on('request', (await LISTENERS[kind]())(tools));
}

let recording: Recording;

const methods = {
  url: (): string => `http://127.0.0.1:${port}/mcp`,
  cpuMs,
  liveHeap(): number {
    (globalThis.gc as () => void)();
    return process.memoryUsage().heapUsed;
  },
  record(): void {
    recording = record(server);
  },
  recording: (): Recording => recording,
};
export type ServerMethods = typeof methods;
answerParent(methods);
