import { setTimeout as sleep } from 'node:timers/promises';
import type { Listener } from './exchange.js';

const BACKLOG = 16;
const OPEN_WAIT_MS = 1000;

/** Opens the upstream's stream, and resolves when it ends: to `false` if the upstream offers none. */
type Open = (listener: Listener, signal: AbortSignal, onOpen: () => void) => Promise<boolean>;

/** What the upstream says of its own accord. A session has one such stream, which the gateway and the client share. */
export interface Feed {
  /** Keeps it open with or without a client: for this long, or until it is closed. */
  hold(ms?: number): void;
  /** Resolves when the signal aborts, the stream ends, or another listener takes over. */
  listen(listener: Listener, signal: AbortSignal, onOpen: () => void): Promise<'ended' | 'replaced'>;
  listening(): boolean;
  close(): void;
}

/** `onGap` hears that the stream has ended, so that something may go unheard. */
export function createFeed(open: Open, onGap: () => void): Feed {
  let stream: { controller: AbortController; opened: Promise<void> } | undefined;
  let client: { listener: Listener; leave(error?: unknown, replaced?: boolean): void } | undefined;
  let held: NodeJS.Timeout | undefined;
  let offered = true;
  // A server may ask for roots before the client has opened its stream.
  const unanswered: Parameters<Listener>[] = [];

  const hear: Listener = (message, reply) => {
    if (!client && message.id !== undefined && unanswered.length < BACKLOG) unanswered.push([message, reply]);
    return client?.listener(message, reply);
  };

  function start(): Promise<void> {
    if (stream || !offered) return stream?.opened ?? Promise.resolve();
    const controller = new AbortController();
    const opened = new Promise<void>((onOpen) => {
      function ended(error?: unknown): void {
        if (controller.signal.aborted) return;
        stream = undefined;
        client?.leave(error);
      }
      open(hear, controller.signal, onOpen).then((was) => {
        if (controller.signal.aborted) return;
        offered = was;
        if (!was) return onOpen();
        onGap();
        ended();
      }, ended);
    });
    stream = { controller, opened };
    return opened;
  }

  function stop(): void {
    clearTimeout(held);
    held = undefined;
    stream?.controller.abort();
    stream = undefined;
  }

  return {
    hold(ms = 2 ** 31 - 1) {
      clearTimeout(held);
      held = setTimeout(() => {
        held = undefined;
        if (!client) stop();
      }, ms).unref();
      void start();
    },
    listen: (listener, signal, onOpen) =>
      new Promise((resolve, reject) => {
        if (signal.aborted) return resolve('ended');
        const leave = (error?: unknown, replaced = false): void => {
          signal.removeEventListener('abort', gone);
          if (client?.leave === leave) client = undefined;
          if (error) reject(error);
          else resolve(replaced ? 'replaced' : 'ended');
        };
        function gone(): void {
          leave();
          if (!held) stop();
        }
        client?.leave(undefined, true);
        client = { listener, leave };
        signal.addEventListener('abort', gone);
        // Some servers send no headers before their first event.
        void Promise.race([start(), sleep(OPEN_WAIT_MS, undefined, { ref: false })]).then(() => {
          onOpen();
          // Over stdio, behind the answer to the handshake.
          setImmediate(() => unanswered.splice(0).map((asked) => hear(...asked)));
        });
      }),
    listening: () => client !== undefined,
    close() {
      stop();
      client?.leave();
    },
  };
}
