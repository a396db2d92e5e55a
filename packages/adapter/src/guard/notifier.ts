import { setTimeout } from 'node:timers/promises';
import { within } from '../deadline.js';
import { createAudience, LIST_CHANGES } from '../filter/audience.js';
import type { Visit } from '../filter/visit.js';
import type { Message } from '../protocol/methods.js';
import type { Guarded } from './guarded.js';

/** What one connection is told besides answers. */
export interface Notifier {
  /** Delivers a notification of the server's, if the caller may hear it. */
  pass(notification: Message, deliver: () => Promise<void>): Promise<void>;
  /** Starts telling the caller when a change of policy alters its lists. */
  follow(): Promise<unknown>;
  close(): void;
}

/** Keeps a handler that notifies whenever it runs from spinning with the guard, which runs it for each notification. */
const DEFERRAL_MS = 50;
const ignore = (): undefined => undefined;

/** @param asking - Whether the guard is waiting for the server to answer a request of the guard's own. */
export function createNotifier(
  { server, rules: { filter } }: Guarded,
  visit: () => Promise<Visit | undefined>,
  announce: (method: string) => Promise<void>,
  asking: () => boolean,
): Notifier {
  const audience = createAudience(visit);
  let listening: Promise<(() => void) | undefined> | undefined;
  let ready: Promise<unknown> | undefined;
  let closed = false;

  async function announceChanges(): Promise<void> {
    const capabilities = server.getCapabilities();
    const declared = LIST_CHANGES.filter((method) => capabilities[method.split('/')[1] as string]?.listChanged);
    for (const method of await audience.changedLists(declared)) await announce(method);
  }

  async function start(): Promise<void> {
    listening = filter.state.events
      .listen(({ type }) => type === 'policy' && announceChanges().catch(ignore))
      .catch(ignore);
    // Without the store, the next request tries again.
    if (await listening) await announceChanges();
    else ready = undefined;
  }

  async function judge(notification: Message, deliver: () => Promise<void>): Promise<void> {
    if (!closed && (await audience.hears(notification))) await deliver();
  }

  return {
    async pass(notification, deliver) {
      if (!asking()) return judge(notification, deliver);
      // The sender may be the very handler that a verdict is waiting for, so it must not wait for one in turn.
      setTimeout(DEFERRAL_MS)
        .then(() => judge(notification, deliver))
        .catch(ignore);
    },
    async follow() {
      if (!closed) ready ??= within(filter.state.limits.waitMs, start()).catch(ignore);
      return ready;
    },
    close() {
      closed = true;
      void listening?.then((stop) => stop?.());
    },
  };
}
