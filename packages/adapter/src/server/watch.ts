import { randomUUID } from 'node:crypto';
import type { ServerEvent } from '../state/events.js';
import { createAnnouncer, type Interest } from './announcer.js';
import type { Runtime } from './runtime.js';
import type { Incoming } from './turn.js';

const RECHECK_MS = 30_000;

/**
 * Announces changes on one stream, and resolves when it ends. Every delivery is decided afresh from the stream's own
 * credential, so a caller hears only of its own lists, and of resources that it may read at that moment.
 */
export async function watch(
  runtime: Runtime,
  incoming: Incoming,
  interest: Interest,
  subscriptions = 0,
): Promise<void> {
  const { source, state } = runtime;
  const { limits, streams, events } = state;
  const id = randomUUID();
  const site = incoming.principal.siteId?.toString();
  const ending = new AbortController();
  const ended = new Promise((resolve) => ending.signal.addEventListener('abort', resolve));
  const end = (): void => ending.abort();
  const announcer = createAnnouncer(runtime, incoming, interest, ending);

  function hear(event: ServerEvent): void {
    if (event.type === 'policy' && (event.site === undefined || event.site === site)) announcer.listsChanged();
    if (event.type === 'resource') announcer.resourceChanged(event.uri);
    if (event.type === 'hang-up' && event.session === incoming.session?.id && event.except !== id) end();
  }

  const release = streams.admit(incoming.principal, end, subscriptions);
  incoming.signal.addEventListener('abort', end);
  source.listeners.add(announcer.listsChanged);
  const recheck = setInterval(announcer.recheck, Math.min(RECHECK_MS, limits.sessionMs / 2)).unref();
  const expiry = incoming.headers && setTimeout(end, limits.streamMs).unref();
  let stop: (() => void) | undefined;
  try {
    stop = await events.listen(hear);
    // A message may go out on only one of a session's streams, so the newest replaces the others.
    if (incoming.session) await events.publish({ type: 'hang-up', session: incoming.session.id, except: id });
    await announcer.start();
    if (!incoming.signal.aborted) await ended;
  } finally {
    end();
    stop?.();
    release();
    incoming.signal.removeEventListener('abort', end);
    source.listeners.delete(announcer.listsChanged);
    clearInterval(recheck);
    clearTimeout(expiry);
  }
}
