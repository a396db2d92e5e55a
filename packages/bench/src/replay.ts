import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { finished } from 'node:stream/promises';
import type { Recorded, Recording } from './servers/recorder.js';

/**
 * Sends recorded requests again, overlapping as they did, and reads each answer to its end without parsing it.
 * Throws if one gets another status than it did.
 */
export async function replay(url: string, { requests, order }: Recording): Promise<void> {
  const sessions = new Map<unknown, string>();
  const open = new Map<number, { outgoing: ClientRequest; answered: Promise<IncomingMessage> }>();

  for (const index of order) {
    const { method, path, headers, body, status, session, dropped } = requests[index] as Recorded;
    const begun = open.get(index);
    if (!begun) {
      const renamed = sessions.get(headers['mcp-session-id']);
      const own = { ...headers, host: new URL(url).host, ...(renamed && { 'mcp-session-id': renamed }) };
      const outgoing = request(url, { method, path, headers: own }).end(body);
      const answered = once(outgoing, 'response').then(([response]) => response.resume());
      if (dropped) answered.catch(() => {});
      open.set(index, { outgoing, answered });
      continue;
    }
    open.delete(index);
    if (dropped) {
      begun.outgoing.destroy();
      continue;
    }
    const response = await begun.answered;
    await finished(response);
    if (response.statusCode !== status)
      throw new Error(`Replayed, ${method} ${body} got HTTP ${response.statusCode}, not ${status}.`);
    if (session) sessions.set(session, String(response.headers['mcp-session-id']));
  }
}
