import type { Store } from './store.js';

/** What replicas tell each other. */
export type ServerEvent =
  /** Lists may have changed: for everyone, or for one site. */
  | { type: 'policy'; site?: string; afterGap?: true }
  | { type: 'resource'; uri: string }
  /** Ends a session's streams, but for the one named. */
  | { type: 'hang-up'; session: string; except?: string }
  | { type: 'cancel'; session: string; id: string | number }
  /** The client's answer to a request that a handler sent it. */
  | { type: 'reply'; session: string; id: string | number; result?: Record<string, unknown>; error?: unknown };

/** One server's events, over a store that other servers may share. */
export interface Events {
  publish(event: ServerEvent): Promise<void>;
  /** Resolves, once events are being received, to a function that stops them. */
  listen(listener: (event: ServerEvent) => void): Promise<() => void>;
}

const FORMAT = 1;

export function createEvents(store: Store, server: string): Events {
  const listeners = new Set<(event: ServerEvent) => void>();
  let subscription: Promise<() => void> | undefined;

  function hear(message?: string): void {
    // After a gap, any list may have changed.
    const event = message === undefined ? ({ type: 'policy', afterGap: true } as const) : decode(message, server);
    if (event) for (const listener of [...listeners]) listener(event);
  }

  return {
    publish: (event) => store.publish(JSON.stringify({ v: FORMAT, server, event })),
    async listen(listener) {
      listeners.add(listener);
      subscription ??= store.subscribe(hear);
      const joined = subscription;
      const unsubscribe = await joined.catch((error: unknown) => {
        listeners.delete(listener);
        if (subscription === joined) subscription = undefined;
        throw error;
      });
      return () => {
        if (!listeners.delete(listener) || listeners.size > 0) return;
        subscription = undefined;
        unsubscribe();
      };
    },
  };
}

/** Nothing for a message of another server, another format or another program. */
function decode(message: string, server: string): ServerEvent | undefined {
  try {
    const parsed = JSON.parse(message);
    return parsed.v === FORMAT && parsed.server === server ? parsed.event : undefined;
  } catch {
    return undefined;
  }
}
