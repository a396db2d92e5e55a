import type { Readable } from 'node:stream';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { parseJson } from '../model/json.js';
import { SetupError } from '../model/plan.js';
import { type Answer, abandoned, failed, tooDeep, tooLarge } from './channel.js';
import type { HttpResponse } from './http.js';

/** Feeds a body's text to `onText`. Resolves to nothing at a clean end, and otherwise to what went wrong. */
function read(body: Readable, limit: number, onText: (text: string) => void): Promise<Answer | undefined> {
  return new Promise((resolve) => {
    const decoder = new TextDecoder();
    let bytes = 0;
    body.on('data', (chunk: Uint8Array) => {
      bytes += chunk.length;
      if (bytes <= limit) return onText(decoder.decode(chunk, { stream: true }));
      resolve(tooLarge(limit));
      body.destroy();
    });
    body.on('end', () => resolve(undefined));
    body.on('close', () => resolve(failed('dropped', 'the connection dropped in mid-answer')));
  });
}

/** Reads a whole body: JSON where it parses, else its text. */
export async function readWhole(body: Readable, limit: number): Promise<Answer> {
  let text = '';
  const broken = await read(body, limit, (more) => {
    text += more;
  });
  if (broken) return broken;
  const parsed = parseJson(text);
  if ('value' in parsed) return { response: parsed.value };
  return parsed.fault === 'too-deep' ? tooDeep() : { response: text };
}

/** Reads an event stream to its end. */
export function readEvents(
  body: Readable,
  limit: number,
  onEvent: (event: EventSourceMessage) => void,
  onRetry?: (ms: number) => void,
): Promise<Answer | undefined> {
  const parser = createParser({ onEvent, onRetry });
  return read(body, limit, (text) => parser.feed(text));
}

export const isEventStream = (response: HttpResponse): boolean =>
  /^text\/event-stream/i.test(response.headers['content-type'] ?? '');

/** The answer for a request that threw. A credential that cannot be had is the user's to fix, so that is rethrown. */
export function unanswered(error: unknown, signal: AbortSignal): Answer {
  if (signal.aborted) return abandoned();
  if (error instanceof SetupError) throw error;
  const { code, message } = Object(error) as NodeJS.ErrnoException;
  if (code === 'ECONNREFUSED') return failed('unreachable', 'the connection was refused (ECONNREFUSED)');
  if (code === 'ECONNRESET' || code === 'EPIPE' || code === 'UND_ERR_SOCKET' || !code)
    return failed('dropped', `the connection dropped: ${message}`);
  return failed('unreachable', `the connection failed: ${message || code}`);
}
