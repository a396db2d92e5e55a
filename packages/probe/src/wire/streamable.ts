import { dig, isObject, parseJson } from '../model/json.js';
import type { HttpEndpoint } from '../model/plan.js';
import { isEventStream, readEvents, readWhole, unanswered } from './body.js';
import {
  type Answer,
  type Channel,
  type Frame,
  failed,
  isAcknowledgement,
  isResponse,
  type Listener,
  MAX_NOTIFICATIONS,
  tooDeep,
} from './channel.js';
import { exchange, type HttpResponse } from './http.js';

const MAX_RESUMES = 3;
const LINGER_MS = 1000;

/** Streamable HTTP: a POST for each message, answered with JSON or an event stream. */
export function streamableChannel(endpoint: HttpEndpoint, limit: number, listener: Listener): Channel {
  const get = (from: HttpEndpoint, headers: Record<string, string>, signal: AbortSignal): Promise<HttpResponse> =>
    exchange(from, { method: 'GET', url: from.url, headers: { ...headers, accept: 'text/event-stream' }, signal });

  function stream(response: HttpResponse, frame: Partial<Frame>, notifications: unknown[]): Promise<Answer | string> {
    const batch = frame.text?.startsWith('[');
    return new Promise((resolve) => {
      let lastEvent: string | undefined;
      let linger: NodeJS.Timeout | undefined;
      readEvents(response.body, limit, (event) => {
        lastEvent = event.id ?? lastEvent;
        if (event.event === 'endpoint') return resolve(failed('unreadable', 'the endpoint speaks HTTP+SSE'));
        const parsed = parseJson(event.data);
        if ('fault' in parsed) return parsed.fault === 'too-deep' ? resolve(tooDeep()) : undefined;
        for (const message of [parsed.value].flat().filter(isObject)) {
          if (frame.subscription && isAcknowledgement(message)) resolve({ response: message });
          else if (!isResponse(message)) {
            listener.message(message);
            if (notifications.length < MAX_NOTIFICATIONS) notifications.push(message);
          } else if (!batch || (message.id ?? frame.id) === frame.id) {
            resolve({ response: message });
            // Reading on to the end keeps the connection reusable.
            linger ??= setTimeout(() => response.body.destroy(), LINGER_MS).unref();
          }
        }
      }).then((broken) => {
        clearTimeout(linger);
        resolve(broken ?? lastEvent ?? failed('dropped', 'the stream ended without an answer'));
      });
    });
  }

  // A server may end the stream early and expect the client to resume it from the last event.
  async function resuming(first: HttpResponse, frame: Frame): Promise<Answer> {
    const notifications: unknown[] = [];
    let outcome = await stream(first, frame, notifications);
    for (let resumes = 0; typeof outcome === 'string'; resumes++) {
      const headers = { ...frame.headers, 'last-event-id': outcome };
      const next = resumes < MAX_RESUMES ? await get(frame.as ?? endpoint, headers, frame.signal) : undefined;
      if (!next || !isEventStream(next)) {
        next?.body.destroy();
        return failed('dropped', 'the stream ended without an answer');
      }
      outcome = await stream(next, frame, notifications);
    }
    return notifications.length > 0 ? { ...outcome, notifications: [...notifications] } : outcome;
  }

  async function whole(response: HttpResponse, frame: Frame): Promise<Answer> {
    const answer = await readWhole(response.body, limit);
    if (!Array.isArray(answer.response)) return answer;
    return { response: answer.response.find((member) => dig(member, 'id') === frame.id) ?? answer.response };
  }

  return {
    transport: 'http',
    async send(frame) {
      const { text: body, signal, as: from = endpoint } = frame;
      const headers = {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...frame.headers,
      };
      try {
        const response = await exchange(from, { method: 'POST', url: from.url, headers, body, signal });
        let answer: Answer | undefined;
        if (frame.id === undefined) response.body.resume();
        else answer = await (isEventStream(response) ? resuming : whole)(response, frame);
        return { status: response.status, headers: response.headers, ...answer };
      } catch (error) {
        return unanswered(error, signal);
      }
    },
    async listen(headers, signal) {
      const response = await get(endpoint, headers, signal).catch(() => undefined);
      if (response && isEventStream(response)) void stream(response, {}, []);
      else response?.body.destroy();
    },
    async close() {},
  };
}
