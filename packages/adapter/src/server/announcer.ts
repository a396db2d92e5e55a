import { createAudience } from '../filter/audience.js';
import type { Visit } from '../filter/visit.js';
import { ownerKey } from '../policy/principal.js';
import { normalUri } from '../policy/uri.js';
import { holding } from './holder.js';
import { readResource } from './resources.js';
import type { Runtime } from './runtime.js';
import { type Incoming, toRefusal } from './turn.js';
import { openVisit } from './visit.js';

const RETRY_MS = 1000;

/** What one notification stream wants. */
export interface Interest {
  /** The `list_changed` methods. */
  lists: readonly string[];
  /** The subscribed URIs. Nothing once the stream's session has ended. */
  uris(): Promise<readonly string[] | undefined>;
  /** Added to every notification. */
  meta?: object;
  /** Called when no change can be missed any more, and before the first notification. */
  onReady(): void;
}

interface Announcer {
  start(): Promise<void>;
  /** Checks that the credential and the session still hold. */
  recheck(): void;
  listsChanged(): void;
  resourceChanged(uri: string): void;
}

/** Works through changes one pass at a time, and folds those that arrive meanwhile into the next. */
export function createAnnouncer(
  runtime: Runtime,
  incoming: Incoming,
  interest: Interest,
  ending: AbortController,
): Announcer {
  const updated = new Set<string>();
  let listsStale = false;
  let due = false;
  let busy = true;
  let visit: Visit;
  const audience = createAudience(async () => visit);

  function notify(method: string, params?: object): void {
    if (!ending.signal.aborted) incoming.send({ method, params: { ...params, _meta: interest.meta } });
  }

  /** A trial read belongs to no request, so it can neither tell the client anything nor ask it. */
  async function visitAs(principal: Incoming['principal']): Promise<void> {
    const peer = { ...incoming.peer, capabilities: [] };
    const trial = { ...incoming, principal, peer, modern: false, signal: ending.signal, send: () => undefined };
    visit = await openVisit(runtime, trial, readResource);
  }

  async function pass(lists: boolean, changed: Set<string>): Promise<void> {
    const subscribed = await interest.uris();
    const principal = subscribed && (await incoming.reauthenticate());
    if (!principal || ownerKey(principal) !== ownerKey(incoming.principal)) return ending.abort();
    await visitAs(principal);
    if (lists) for (const method of await audience.changedLists(interest.lists)) notify(method);
    for (const uri of subscribed) {
      if (changed.has(normalUri(uri)) && (await visit.couldRead(uri)))
        notify('notifications/resources/updated', { uri });
    }
  }

  async function drain(): Promise<void> {
    busy = true;
    while (due && !ending.signal.aborted) {
      const [lists, changed] = [listsStale, new Set(updated)];
      due = listsStale = false;
      updated.clear();
      await holding(runtime.server, ending.signal, () => pass(lists, changed)).catch((error: unknown) => {
        // An outage decides nothing: the stream stays open, and what it missed is tried again.
        listsStale ||= lists;
        for (const uri of changed) updated.add(uri);
        toRefusal(error, runtime, 'Announcing a change');
        retry.refresh();
      });
    }
    busy = false;
  }

  function recheck(): void {
    due = true;
    if (!busy) void drain();
  }
  const retry = setTimeout(() => (listsStale || updated.size > 0) && recheck(), RETRY_MS).unref();

  return {
    recheck,
    async start() {
      await holding(runtime.server, ending.signal, async () => {
        await visitAs(incoming.principal);
        await audience.changedLists(interest.lists);
      });
      interest.onReady();
      void drain();
    },
    listsChanged() {
      listsStale = true;
      recheck();
    },
    resourceChanged(uri) {
      updated.add(normalUri(uri));
      recheck();
    },
  };
}
