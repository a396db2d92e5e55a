// One proxy in a process of its own, so that its CPU time is neither the upstream's nor the client's.
// Usage: proxy.js KIND CALLERS (URL | COMMAND...)
import { type AddressInfo, Server } from 'node:net';
import { fileURLToPath } from 'node:url';
import { answerParent, cpuMs } from '../child.js';
import { toolName } from '../servers/catalog.js';

const [kind, callers, ...target] = process.argv.slice(2) as [Kind, string, string, ...string[]];
const upstream = target.length > 1 ? { command: target } : { url: target[0] };

// Two of the peers listen on every interface and cannot be told otherwise, so here every server listens on loopback.
const listening = new Promise<number>((resolve) => {
  const { listen } = Server.prototype;
  Server.prototype.listen = function (this: Server, ...given: unknown[]) {
    this.once('listening', () => resolve((this.address() as AddressInfo).port));
    return listen.call(
      this,
      { port: 0, host: '127.0.0.1' },
      given.find((one) => typeof one === 'function') as () => void,
    );
  } as typeof listen;
});

/** Runs a package's command in this process. */
async function command(entry: string, path: string, ...args: string[]): Promise<void> {
  const script = new URL(path, import.meta.resolve(entry));
  process.argv = [process.execPath, fileURLToPath(script), ...args];
  // Over thousands of requests, one of them warns of its own listeners at each.
  process.removeAllListeners('warning');
  await import(script.href);
}

const PROXIES = {
  async gateway() {
    const { createGateway } = await import('@mcp-exposure/gateway');
    const names = Array.from({ length: Number(callers) }, (_, index) => `viewer-${index}`);
    const viewer = {
      tools: ['shop-find-*'],
      readOnly: true,
      deny: { tools: [toolName(3)] },
      arguments: { [toolName(0)]: { properties: { limit: { maximum: 10 } } } },
    };
    const config = {
      upstream,
      callers: Object.fromEntries(names.map((token) => [token, { token, roles: ['viewer'] }])),
      roles: { viewer },
    };
    await (await createGateway(config)).listen();
  },
  'bare proxy': async () => (await import('./bare.js')).bareProxy(target[0]).listen(),
  'passthrough-mcp-server'() {
    Object.assign(process.env, { TARGET_SERVER_URL: new URL(target[0]).origin, HOOKS: '' });
    return command('@civic/passthrough-mcp-server', 'cli.js');
  },
  supergateway() {
    const stdio = target.map((part) => JSON.stringify(part)).join(' ');
    const flags = ['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none'];
    return command('supergateway/package.json', 'dist/index.js', '--stdio', stdio, ...flags);
  },
  'mcp-proxy': () =>
    command('mcp-proxy', 'bin/mcp-proxy.mjs', '--server', 'stream', '--no-eventStore', '--', ...target),
};
export type Kind = 'gateway' | 'bare proxy' | 'passthrough-mcp-server' | 'supergateway' | 'mcp-proxy';

await PROXIES[kind]();
const port = await listening;

const methods = {
  url: (): string => `http://127.0.0.1:${port}/mcp`,
  cpuMs,
  liveHeap(): number {
    (globalThis.gc as () => void)();
    return process.memoryUsage().heapUsed;
  },
};
export type ProxyMethods = typeof methods;
answerParent(methods);
