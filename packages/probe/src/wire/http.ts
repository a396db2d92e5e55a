import { Readable } from 'node:stream';
import type { FetchHandler, HttpEndpoint } from '../model/plan.js';
import { decompressed } from './compression.js';
import { type HttpRequest, type HttpResponse, overNetwork } from './network.js';

export type { HttpRequest, HttpResponse };

const MAX_REDIRECTS = 5;

async function inProcess(handler: FetchHandler, { url, ...init }: HttpRequest): Promise<HttpResponse> {
  const { signal } = init;
  signal.throwIfAborted();
  const request = new Request(url, { ...init, headers: { host: new URL(url).host, ...init.headers } });
  let giveUp = (): void => {};
  const response = await new Promise<Response>((resolve, reject) => {
    // The listener also keeps the request alive: its signal follows ours only while it is.
    giveUp = () => reject(request.signal.reason);
    signal.addEventListener('abort', giveUp, { once: true });
    Promise.resolve(handler(request)).then(resolve, reject);
  });
  const body = response.body ? Readable.fromWeb(response.body, { signal }) : Readable.from([]);
  // Node holds our signal for as long as the request lives, so the listener would keep both, and the answer, for ever.
  body.once('close', () => signal.removeEventListener('abort', giveUp));
  const headers = Object.fromEntries(
    [...response.headers.keys()].map((name) => [name, `${response.headers.get(name)}`]),
  );
  const answer = { status: response.status, headers, body: body.on('error', () => {}) };
  // An answer that the handler got from `fetch` has a URL, and is decompressed already.
  return response.url ? answer : decompressed(answer);
}

async function withinOrigin(endpoint: HttpEndpoint, request: HttpRequest): Promise<HttpResponse> {
  let { url } = request;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const next = { ...request, url };
    const response = endpoint.fetch ? await inProcess(endpoint.fetch, next) : await overNetwork(next, endpoint.tls);
    endpoint.received?.(response.headers);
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
