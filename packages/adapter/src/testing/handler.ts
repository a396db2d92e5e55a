import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type Channel, fetchChannel, nodeChannel } from '../http/channel.js';
import { createReply } from '../http/reply.js';
import { parseJson } from '../protocol/message.js';
import { fingerprint } from '../state/fingerprint.js';

/** Answers hook requests that carry the token as `Authorization: Bearer`. */
export interface HookHandler {
  /** For `http.createServer`. */
  node(request: IncomingMessage, response: ServerResponse): void;
  /** For frameworks built on `Request` and `Response`. */
  fetch(request: Request): Promise<Response>;
}

export function createHookHandler(hooks: object, token: string): HookHandler {
  if (!token) throw new TypeError('The hook handler needs a "token": its hooks can pause the server.');
  const byName = new Map<string, (input: unknown) => Promise<unknown>>(Object.entries(hooks));
  const digest = (text: string | null): Buffer => Buffer.from(fingerprint(text));

  async function handle(channel: Channel): Promise<void> {
    const { method, url, headers } = channel.head;
    const reply = createReply(channel);
    if (!timingSafeEqual(digest(headers.get('authorization')), digest(`Bearer ${token}`))) {
      return reply.end(401, { error: 'Send the hook token as a bearer token.' });
    }
    const hook = method === 'POST' && byName.get(url.split('/').at(-1) ?? '');
    if (!hook) return reply.end(404, { error: `POST to one of: ${[...byName.keys()].join(', ')}.` });
    try {
      const bytes = await channel.body();
      reply.end(200, (await hook(bytes?.length ? parseJson(bytes) : {})) ?? {});
    } catch (error) {
      reply.end(400, { error: (error as Error).message });
    }
  }

  return {
    node: (request, response) => void handle(nodeChannel(request, response)),
    fetch: (request) => new Promise((resolve) => void handle(fetchChannel(request, resolve))),
  };
}
