import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, parseJson } from '../model/json.js';
import type { HttpEndpoint } from '../model/plan.js';
import { isEventStream, readEvents, readWhole, unanswered } from './body.js';
import {
  type Answer,
  answers,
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

/** Resumes without a `retry` to pace them. With one, the limit for a request is the only bound. */
const MAX_RESUMES = 3;
const MIN_RETRY_MS = 10;
const LINGER_MS = 1000;

/** What has come on a request's stream, over all its connections. */
interface Progress {
  notifications: unknown[];
  firstEvent?: string;
  lastEvent?: string;
  retryMs?: number;
  stray?: unknown;
}

/** Streamable HTTP: a POST for each message, answered with JSON or an event stream. */
export function streamableChannel(endpoint: HttpEndpoint, limit: number, listener: Listener): Channel {
  function request(method: 'GET' | 'POST' | 'DELETE', frame: Frame, more = {}): Promise<HttpResponse> {
    const { text, signal, as: from = endpoint } = frame;
    const usual: Record<string, string> =
      method === 'POST'
        ? { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
        : { accept: method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream' };
    const headers = { ...usual, ...frame.headers, ...more };
    return exchange(from, { method, url: from.url, headers, body: method === 'POST' ? text : undefined, signal });
  }

  /** Resolves to the frame's answer, or to nothing if the stream ends without it. */
  function stream({ body }: HttpResponse, frame: Frame, progress: Progress): Promise<Answer | undefined> {
    const batch = frame.text.startsWith('[');
    return new Promise((resolve) => {
      let linger: NodeJS.Timeout | undefined;
      function take(message: Record<string, unknown>): void {
        if (frame.subscription && isAcknowledgement(message)) resolve({ response: message });
        else if (frame.verb || !isResponse(message)) {
          // What a borrowed or replayed stream carries was not said to this connection.
          if (!isResponse(message) && (!frame.verb || frame.keepOpen)) listener.message(message);
          if (progress.notifications.length < MAX_NOTIFICATIONS) progress.notifications.push(message);
        } else {
          if (answers(message, frame.id) || (message.id ?? null) === null) resolve({ response: message });
          else if (!batch) progress.stray = message;
          else return;
          // Reading on to the end keeps the connection reusable.
          linger ??= setTimeout(() => body.destroy(), LINGER_MS).unref();
        }
      }
      const onEvent: Parameters<typeof readEvents>[2] = ({ id, event, data }) => {
        progress.firstEvent ??= id;
        progress.lastEvent = id ?? progress.lastEvent;
        if (event === 'endpoint') return resolve(failed('unreadable', 'the endpoint speaks HTTP+SSE'));
        const parsed = parseJson(data);
        if ('value' in parsed) [parsed.value].flat().filter(isObject).forEach(take);
        else if (parsed.fault === 'too-deep') resolve(tooDeep());
      };
      readEvents(body, limit, onEvent, (retryMs) => Object.assign(progress, { retryMs })).then((broken) => {
        clearTimeout(linger);
        if (progress.stray) resolve({ response: progress.stray });
        else resolve(broken?.fault === 'dropped' && progress.lastEvent ? undefined : broken);
      });
    });
  }

  // A server may end the stream early and expect the client to resume it from the last event.
  async function resuming(first: HttpResponse, frame: Frame): Promise<Answer> {
    const progress: Progress = { notifications: [] };
    let outcome = await stream(first, frame, progress);
    for (let resumes = 0; !outcome; resumes++) {
      const { lastEvent, retryMs } = progress;
      if (!lastEvent || (retryMs === undefined && resumes >= MAX_RESUMES)) break;
      const backoff = resumes > 0 ? Math.min(MIN_RETRY_MS * 2 ** resumes, LINGER_MS) : 0;
      const wait = Math.min(Math.max(retryMs ?? 0, backoff), 2 ** 31 - 1);
      if (wait > 0) await sleep(wait, undefined, { signal: frame.signal });
      const next = await request('GET', frame, { 'last-event-id': lastEvent });
      if (isEventStream(next)) outcome = await stream(next, frame, progress);
      else next.body.destroy();
      if (!isEventStream(next) && next.status !== 429 && next.status < 502) break;
    }
    const { notifications, firstEvent, stray } = progress;
    return {
      ...(outcome ?? failed('dropped', 'the stream ended without an answer')),
      notifications: frame.subscription ? notifications : notifications.length > 0 ? [...notifications] : undefined,
      eventId: firstEvent,
      strays: stray !== undefined,
    };
  }

  async function whole(response: HttpResponse, frame: Frame): Promise<Answer> {
    const answer = await readWhole(response.body, limit);
    if (!Array.isArray(answer.response)) return answer;
    const own = answer.response.find((member) => answers(member, frame.id));
    return { response: own ?? answer.response, strays: !frame.text.startsWith('[') && answer.response.length > 1 };
  }

  /** A GET's stream has no answer: all that it carries counts as notifications, until it ends or the frame is aborted. */
  async function overhear(response: HttpResponse, frame: Frame): Promise<Answer> {
    const progress: Progress = { notifications: [] };
    const ended = stream(response, frame, progress);
    if (!frame.keepOpen) await ended;
    return { notifications: progress.notifications };
  }

  return {
    transport: 'http',
    async send(frame) {
      try {
        const response = await request(frame.verb ?? 'POST', frame);
        const streaming = frame.verb ? overhear : resuming;
        const expected = frame.id !== undefined || frame.verb !== undefined || response.status >= 400;
        if (!expected) response.body.resume();
        const answer = expected && (await (isEventStream(response) ? streaming : whole)(response, frame));
        return { status: response.status, headers: response.headers, ...answer };
      } catch (error) {
        return unanswered(error, frame.signal);
      }
    },
    async close() {},
  };
}
