import { type Log, MAX_MESSAGE_BYTES, readLines, stringifyExactly } from '@mcp-exposure/adapter/filter';
import { decode } from './body.js';
import { brokeOff, tooLarge, unreachable, unreadable } from './failures.js';
import { startProcess } from './process.js';
import { readMessage } from './reading.js';
import type { Route } from './route.js';
import { META, type Message, requestOf, type Sending, type Transport } from './transport.js';

/** A child has one pipe for all its streams, so each has a queue: past the first size it waits, past the second it ends. */
const BEHIND_BYTES = 1024 * 1024;
const LOST_BYTES = 4 * MAX_MESSAGE_BYTES;
const STANDALONE = '';

export interface Child extends Transport {
  /** A caller is waiting for it. */
  busy(): boolean;
  exited: Promise<unknown>;
}

interface Stream extends Sending {
  /** Settles once all that came before has been heard. */
  tail: Promise<unknown>;
  queued: number;
  resolve(answer: Message): void;
  reject(error: unknown): void;
}

/** One process, spoken to over stdio. */
export function startChild(route: Route, log: Log): Child {
  const { stdin, stdout, exited, end } = startProcess(route);
  const streams = new Map<unknown, Stream>();
  const waited = (): Stream[] => [...streams.values()].filter(({ background }) => !background);
  let spoke = false;

  function open(id: string, sending: Sending): Promise<Message> {
    const { signal } = sending;
    return new Promise<Message>((resolve, reject) => {
      if (child.gone) throw unreachable('Its process has ended.');
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      streams.set(id, { ...sending, tail: Promise.resolve(), queued: 0, resolve, reject });
      stdout.resume();
    }).finally(() => {
      streams.delete(id);
      stdout.resume();
    });
  }

  /** Over stdio a log line or a question names no request. It goes with the latest, which is the same caller's. */
  function streamOf({ id, method, params }: Message): Stream | undefined {
    if (method === undefined) return id === STANDALONE ? undefined : streams.get(id);
    const named = params?._meta?.[`${META}subscriptionId`] ?? requestOf(params?.progressToken);
    if (named !== undefined) return streams.get(named) ?? streams.get(STANDALONE);
    const ofRequest = id !== undefined || method === 'notifications/message';
    return (ofRequest && waited().findLast(({ takesUnnamed }) => takesUnnamed)) || streams.get(STANDALONE);
  }

  function deliver(message: Message, size: number): void {
    const stream = streamOf(message);
    if (!stream) return;
    stream.queued += size;
    if (stream.queued > LOST_BYTES) stream.reject(unreadable('this client reads too slowly'));
    else if (stream.queued > BEHIND_BYTES && waited().every((other) => other === stream)) stdout.pause();
    stream.tail = stream.tail
      .then(async () => {
        await (message.method === undefined ? stream.resolve(message) : stream.hear(message));
        stream.queued -= size;
        if (stream.queued === 0) stdout.resume();
      })
      .catch(stream.reject);
  }

  function receive(line: Uint8Array | undefined): void {
    try {
      if (!line) throw tooLarge();
      const message = readMessage(decode(line), route.secrets);
      spoke = true;
      deliver(message, line.length);
    } catch (error) {
      if (line && !Buffer.from(line).includes('"jsonrpc"')) {
        log({ level: 'info', event: 'upstream_noise', message: 'The upstream wrote a line that is not MCP.' });
      } else {
        // It may have been the answer to any of them.
        for (const stream of waited()) stream.reject(error);
      }
    }
  }

  function write(message: Message): void {
    if (stdin.writableLength > LOST_BYTES) throw unreachable('Its process does not read its input.');
    stdin.write(`${stringifyExactly({ jsonrpc: '2.0', ...message })}\n`);
  }

  const child: Child = {
    gone: false,
    sharesPipe: true,
    exited,
    busy: () => waited().length > 0,
    async request(request, sending) {
      if (!sending.signal.aborted) write(request);
      return open(request.id, sending);
    },
    send: async (message) => write(message),
    async stream(sending, onOpen) {
      onOpen();
      await open(STANDALONE, sending).catch(() => undefined);
      return true;
    },
    end() {
      child.gone = true;
      return end();
    },
  };

  void exited.then(() => {
    child.gone = true;
    stdout.resume();
  });
  void readLines(stdout, receive).then(async () => {
    await child.end();
    const failure = (spoke ? brokeOff : unreachable)(await exited);
    for (const stream of streams.values()) void stream.tail.then(() => stream.reject(failure));
  });
  return child;
}
