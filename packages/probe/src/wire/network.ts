import type { Readable } from 'node:stream';
import { createSecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
import { remember } from '../model/collections.js';
import type { Tls } from '../model/plan.js';
import { decompressed } from './compression.js';
import { explained } from './network-errors.js';
import { proxyFor } from './proxy.js';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE';
  url: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: Record<string, string>;
  body: Readable;
}

const systemTrust: Tls = {};

/** A connection belongs to the certificate that opened it, so each `Tls` has dispatchers of its own. */
const dispatchers = new WeakMap<Tls, Map<string | undefined, Promise<Dispatcher>>>();

const answered = new WeakSet<Dispatcher>();

async function newDispatcher(tls: Tls, proxy: URL | undefined): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import('undici');
  const options = {
    connect: tls === systemTrust ? {} : { secureContext: createSecureContext(tls) },
    // The run has time limits of its own, and a stream may be silent for long.
    headersTimeout: 0,
    bodyTimeout: 0,
    // Shorter than any common server's, so that a request does not meet a connection that is being closed.
    keepAliveTimeout: 1000,
  };
  return proxy
    ? new EnvHttpProxyAgent({
        ...options,
        httpProxy: proxy.href,
        httpsProxy: proxy.href,
        proxyTls: { ca: tls.ca },
        // Company proxies tunnel to port 443 only.
        proxyTunnel: false,
      })
    : new Agent(options);
}

const dispatcherFor = (tls: Tls, proxy: URL | undefined): Promise<Dispatcher> =>
  remember(
    remember(dispatchers, tls, () => new Map()),
    proxy?.href,
    () => newDispatcher(tls, proxy),
  );

/**
 * Sends one request through the environment's proxy, and follows no redirect. Not `fetch`, which refuses some ports
 * and the Host header.
 *
 * @throws `SetupError` if TLS or the proxy is set up wrongly.
 */
export async function overNetwork({ url, ...request }: HttpRequest, tls: Tls = systemTrust): Promise<HttpResponse> {
  const { signal } = request;
  const target = new URL(url);
  const proxy = proxyFor(target);
  const dispatcher = await dispatcherFor(tls, proxy?.url);
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    // undici notices an abort only once it has connected.
    const abort = (): void => reject(new Error('aborted'));
    signal.addEventListener('abort', abort);
    dispatcher
      .request({ ...request, origin: target.origin, path: target.pathname + target.search })
      .then(({ statusCode, headers, body }) => {
        answered.add(dispatcher);
        const entries = Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]);
        body.on('error', () => {});
        resolve(decompressed({ status: statusCode, headers: Object.fromEntries(entries), body }));
      })
      .catch((error) => reject(explained(error, target, proxy, answered.has(dispatcher))))
      .finally(() => signal.removeEventListener('abort', abort));
  });
}
