import type { Limits } from '@mcp-exposure/probe';
import { messageOf } from './config/problems.js';
import { liftUserinfo } from './credentials/url.js';

export interface Posted {
  ok: boolean;
  status: number;
  text: string;
}

/** POSTs to a hook or a token endpoint. No redirect is followed, since the request may carry a credential. */
export async function post(
  target: string,
  headers: Record<string, string>,
  body: string,
  { requestMs, answerBytes }: Limits,
): Promise<Posted> {
  const { url, headers: basic } = liftUserinfo(target);
  const signal = AbortSignal.timeout(requestMs);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { accept: 'application/json', ...basic, ...headers },
      body,
      redirect: 'manual',
      signal,
    });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > answerBytes) throw new Error(`the answer is over ${answerBytes} bytes`);
      chunks.push(chunk);
    }
    return { ok: response.ok, status: response.status, text: new TextDecoder().decode(Buffer.concat(chunks)) };
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error) || 'the connection failed';
    throw new Error(`${url}: ${signal.aborted ? `no answer in ${requestMs} ms` : cause}`);
  }
}
