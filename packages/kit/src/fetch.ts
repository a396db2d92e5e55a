import { type Limits, overNetwork, type Tls } from '@mcp-exposure/probe';
import { messageOf } from './config/problems.js';
import { liftUserinfo } from './credentials/url.js';

/** How the kit's requests to hooks and authorization servers travel. */
export interface Network {
  limits: Limits;
  tls?: Tls;
}

interface Init {
  method: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string | URLSearchParams;
}

/** Fetches a whole answer within the limits. No redirect is followed, since the request may carry a credential. */
export async function fetchWhole(target: string, init: Init, { limits, tls }: Network): Promise<Response> {
  const { url, headers: basic } = liftUserinfo(target);
  const { requestMs, answerBytes } = limits;
  const signal = AbortSignal.timeout(requestMs);
  const sent = { accept: 'application/json', 'user-agent': 'mcp-exposure', ...basic, ...init.headers };
  try {
    const request = { method: init.method, url, headers: sent, body: init.body?.toString(), signal };
    const { status, headers, body } = await overNetwork(request, tls);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body) {
      size += chunk.length;
      if (size > answerBytes) throw new Error(`the answer is over ${answerBytes} bytes`);
      chunks.push(chunk);
    }
    return new Response(size > 0 ? Buffer.concat(chunks) : null, { status, headers });
  } catch (error) {
    const cause = messageOf(error) || 'the connection failed';
    throw new Error(`${url}: ${signal.aborted ? `no answer in ${requestMs} ms` : cause}`);
  }
}
