import type { HttpEndpoint } from '../model/plan.js';
import { isEventStream, readEvents, readWhole, unanswered } from './body.js';
import { type Answer, abandoned, type Channel, type Frame, failed, type Listener } from './channel.js';
import { exchange } from './http.js';
import { openMailbox } from './mailbox.js';

/** The older HTTP+SSE transport: one stream carries every answer, and its first event says where to POST. */
export function sseChannel(endpoint: HttpEndpoint, limit: number, listener: Listener): Channel {
  const mailbox = openMailbox(listener);
  const stream = new AbortController();
  let opening: Promise<string | Answer> | undefined;

  async function open(): Promise<string | Answer> {
    const { url } = endpoint;
    const headers = { accept: 'text/event-stream' };
    const response = await exchange(endpoint, { method: 'GET', url, headers, signal: stream.signal });
    if (!isEventStream(response)) {
      return { status: response.status, headers: response.headers, ...(await readWhole(response.body, limit)) };
    }
    // The limit is for one answer, and this stream carries them all.
    let pending = 0;
    response.body.on('data', (chunk: Uint8Array) => {
      pending += chunk.length;
      if (pending > limit) response.body.destroy();
    });
    return new Promise((resolve) => {
      readEvents(response.body, Number.POSITIVE_INFINITY, ({ event, data }) => {
        pending = 0;
        if (event !== 'endpoint') return void mailbox.deliver(data);
        const target = URL.canParse(data, url) ? new URL(data, url) : undefined;
        const elsewhere = failed('unreadable', 'the stream names an endpoint on another origin');
        resolve(target?.origin === new URL(url).origin ? target.href : elsewhere);
      }).then(() => {
        const cause = pending > limit ? `an answer is over ${limit} bytes` : 'the server ended the event stream';
        if (!stream.signal.aborted) listener.trouble(cause);
        mailbox.shut(failed('dropped', cause));
        resolve(failed('dropped', cause));
      });
    });
  }

  async function post(frame: Frame, answer: Promise<Answer>): Promise<Answer> {
    opening ??= open();
    const url = await opening;
    if (typeof url !== 'string') return url;
    const headers = { 'content-type': 'application/json', ...frame.headers };
    const { text: body, signal } = frame;
    const response = await exchange(frame.as ?? endpoint, { method: 'POST', url, headers, body, signal });
    const receipt = await readWhole(response.body, limit);
    const head = { status: response.status, headers: response.headers };
    return { ...head, ...(response.status >= 300 ? receipt : await answer) };
  }

  return {
    transport: 'sse',
    send(frame) {
      const done = new AbortController();
      const answer = mailbox.expect({ ...frame, signal: done.signal });
      return new Promise<Answer>((resolve, reject) => {
        frame.signal.addEventListener('abort', () => resolve(abandoned()), { once: true });
        post(frame, answer)
          .catch((error) => unanswered(error, frame.signal))
          .then(resolve, reject);
      }).finally(() => done.abort());
    },
    async close() {
      stream.abort();
    },
  };
}
