import { dig, isObject, parseJson } from '../model/json.js';
import {
  type Answer,
  abandoned,
  type Frame,
  isAcknowledgement,
  isResponse,
  type Listener,
  MAX_NOTIFICATIONS,
  tooDeep,
} from './channel.js';

/** Matches answers to requests where all of them share one stream. */
export interface Mailbox {
  expect(frame: Frame): Promise<Answer>;
  /** Takes one message's text. Returns false if it is not JSON-RPC. */
  deliver(text: string): boolean;
  /** Fails what is waiting, and all that comes later. */
  shut(answer: Answer): void;
}

export function openMailbox(listener: Listener): Mailbox {
  const waiting = new Map<unknown, { notifications: unknown[]; settle(answer: Answer): void }>();
  let closed: Answer | undefined;

  const failAll = (answer: Answer): void => {
    for (const request of waiting.values()) request.settle(answer);
  };

  function route(message: Record<string, unknown>): void {
    if (isAcknowledgement(message)) {
      const id = dig(message, 'params', '_meta', 'io.modelcontextprotocol/subscriptionId');
      waiting.get(id)?.settle({ response: message });
    } else if (isResponse(message)) {
      // An error without an id is about a message that the server could not parse: the last one sent.
      const request = (message.id ?? null) === null ? [...waiting.values()].at(-1) : waiting.get(message.id);
      request?.settle({ response: message });
    } else {
      listener.message(message);
      for (const { notifications } of waiting.values()) {
        if (notifications.length < MAX_NOTIFICATIONS) notifications.push(message);
      }
    }
  }

  return {
    expect: ({ id, signal }) =>
      new Promise((resolve) => {
        if (closed || id === undefined) return resolve(closed ?? {});
        if (signal.aborted) return resolve(abandoned());
        const notifications: unknown[] = [];
        const giveUp = (): void => settle(abandoned());
        const settle = (answer: Answer): void => {
          waiting.delete(id);
          signal.removeEventListener('abort', giveUp);
          resolve(notifications.length > 0 ? { ...answer, notifications } : answer);
        };
        signal.addEventListener('abort', giveUp);
        waiting.set(id, { notifications, settle });
      }),
    deliver(text) {
      const parsed = parseJson(text);
      if ('fault' in parsed) {
        if (parsed.fault === 'too-deep') failAll(tooDeep());
        return parsed.fault === 'too-deep';
      }
      const messages = [parsed.value].flat().filter(isObject);
      const valid = messages.filter((message) => 'method' in message || isResponse(message));
      valid.forEach(route);
      return valid.length > 0;
    },
    shut(answer) {
      closed ??= answer;
      failAll(closed);
    },
  };
}
