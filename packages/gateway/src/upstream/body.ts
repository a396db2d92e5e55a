import { MAX_MESSAGE_BYTES } from '@mcp-exposure/adapter/filter';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { messageOf } from '../config/problems.js';
import { brokeOff, tooLarge, UpstreamFailure, unreadable } from './failures.js';
import { readMessage } from './reading.js';
import type { Hear, Message } from './transport.js';

type Response = Dispatcher.ResponseData;

const LINGER_MS = 1000;
const utf8 = new TextDecoder('utf-8', { fatal: true });

export function decode(bytes: Uint8Array, decoder = utf8, stream = false): string {
  try {
    return decoder.decode(bytes, { stream });
  } catch {
    throw unreadable('it is not UTF-8');
  }
}

/** Lets the rest arrive, so that the socket can be used again, but does not wait long for it. */
export function discard({ body }: Response): void {
  if (body.closed) return;
  const timer = setTimeout(() => body.destroy(), LINGER_MS).unref();
  body
    .on('error', () => undefined)
    .on('close', () => clearTimeout(timer))
    .resume();
}

export async function readText({ body }: Response): Promise<string> {
  const parts: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    body.on('end', resolve).on('error', (error) => reject(brokeOff(messageOf(error))));
    body.on('data', (part: Buffer) => {
      size += part.length;
      if (size <= MAX_MESSAGE_BYTES) return void parts.push(part);
      reject(tooLarge());
      body.destroy();
    });
  });
  return decode(Buffer.concat(parts));
}

/** How a stream ended: with an answer, or with what it takes to resume it. */
interface Ending {
  answer?: Message;
  lastId?: string;
  retryMs?: number;
}

/** Reads no faster than `hear` takes the messages, which holds back this stream's socket and no other. */
export async function readEvents(response: Response, secrets: readonly string[], hear: Hear): Promise<Ending> {
  const ending: Ending = {};
  const texts: string[] = [];
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onEvent({ id, event = 'message', data }) {
      ending.lastId = id ?? ending.lastId;
      if (Buffer.byteLength(data) > MAX_MESSAGE_BYTES) throw tooLarge();
      if (event === 'message' && data.trim()) texts.push(data);
    },
    onRetry(ms) {
      ending.retryMs = Math.max(ms, 50);
    },
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') throw tooLarge();
    },
  });
  try {
    for await (const part of response.body.iterator({ destroyOnReturn: false })) {
      parser.feed(decode(part, decoder, true));
      for (const text of texts.splice(0)) {
        const message = readMessage(text, secrets);
        if (message.method === undefined) return { answer: message };
        await hear(message);
      }
    }
    return ending;
  } catch (error) {
    response.body.on('error', () => undefined).destroy();
    throw error instanceof UpstreamFailure ? error : brokeOff(messageOf(error));
  } finally {
    discard(response);
  }
}
