import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import type { FetchHandler, HttpEndpoint } from '../model/plan.js';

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

const MAX_REDIRECTS = 5;

// Not fetch: it refuses some ports and the Host header, and costs more than the servers under test do.
function overNetwork(request: HttpRequest, mayResend = true): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const { method, headers, signal } = request;
    signal.throwIfAborted();
    let answered = false;
    const outgoing = (/^https:/i.test(request.url) ? https : http).request(
      request.url,
      { method, headers, ...(mayResend ? {} : { agent: false }) },
      (body) => {
        answered = true;
        const entries = Object.entries(body.headers).map(([name, value]) => [name, [value].flat().join(', ')]);
        resolve({ status: body.statusCode ?? 0, headers: Object.fromEntries(entries), body });
      },
    );
    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      // The server may close an idle connection just as it is reused.
      const raced = !answered && mayResend && outgoing.reusedSocket && error.code === 'ECONNRESET';
      if (raced) resolve(overNetwork(request, false));
      else reject(error);
    });
    // The `signal` option watches the whole stream, at several times the cost.
    const abort = (): unknown => outgoing.destroy(new Error('aborted'));
    signal.addEventListener('abort', abort);
    outgoing.on('close', () => signal.removeEventListener('abort', abort));
    outgoing.end(request.body);
  });
}

async function inProcess(handler: FetchHandler, { url, ...init }: HttpRequest): Promise<HttpResponse> {
  const { signal } = init;
  signal.throwIfAborted();
  const request = new Request(url, { ...init, headers: { host: new URL(url).host, ...init.headers } });
  const response = await new Promise<Response>((resolve, reject) => {
    // The listener also keeps the request alive: its signal follows ours only while it is.
    signal.addEventListener('abort', () => reject(request.signal.reason), { once: true });
    Promise.resolve(handler(request)).then(resolve, reject);
  });
  const body = response.body ? Readable.fromWeb(response.body, { signal }) : Readable.from([]);
  return { status: response.status, headers: Object.fromEntries(response.headers), body };
}

async function withinOrigin(endpoint: HttpEndpoint, request: HttpRequest): Promise<HttpResponse> {
  let { url } = request;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const next = { ...request, url };
    const response = await (endpoint.fetch ? inProcess(endpoint.fetch, next) : overNetwork(next));
    response.body.on('error', () => {});
    const { location } = response.headers;
    if (![301, 302, 307, 308].includes(response.status) || !location || !URL.canParse(location, url)) return response;
    const target = new URL(location, url);
    if (target.origin !== new URL(url).origin) return response;
    response.body.destroy();
    url = target.href;
  }
  throw new Error(`more than ${MAX_REDIRECTS} redirects`);
}

/** Sends a request with the principal's credentials, renewing them once on a 401. */
export async function exchange(endpoint: HttpEndpoint, request: HttpRequest): Promise<HttpResponse> {
  const send = (own: Record<string, string>): Promise<HttpResponse> =>
    withinOrigin(endpoint, { ...request, headers: { 'user-agent': 'mcp-exposure', ...own, ...request.headers } });
  const credentials = await endpoint.headers();
  const response = await send(credentials);
  if (response.status !== 401 || !(await endpoint.refresh?.(credentials))) return response;
  response.body.destroy();
  return send(await endpoint.headers());
}
