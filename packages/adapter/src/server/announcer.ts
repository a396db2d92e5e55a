import { ownerKey } from '../policy/principal.js';
import { normalUri } from '../policy/uri.js';
import { fingerprint } from '../state/fingerprint.js';
import { holding } from './holder.js';
import { type ListName, visibleList } from './lists.js';
import { mayHearOf } from './resources.js';
import type { Runtime } from './runtime.js';
import { beginTurn, type Exchange, type Turn, toRefusal } from './turn.js';

const SURFACES = {
  tools: ['tools'],
  prompts: ['prompts'],
  resources: ['resources', 'resourceTemplates'],
} satisfies Record<string, ListName[]>;

export type Surface = keyof typeof SURFACES;
export const ALL_SURFACES = Object.keys(SURFACES) as Surface[];

/** What one notification stream wants. */
export interface Interest {
  surfaces: readonly Surface[];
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
  exchange: Exchange,
  interest: Interest,
  ending: AbortController,
): Announcer {
  const digests = new Map<Surface, string>();
  const updated = new Set<string>();
  let listsStale = false;
  let due = false;
  let busy = true;

  function notify(method: string, params?: object): void {
    if (ending.signal.aborted) return;
    exchange.send({ method: `notifications/${method}`, params: { ...params, _meta: interest.meta } });
  }

  async function compareLists(turn: Turn): Promise<void> {
    for (const surface of interest.surfaces) {
      const lists = await Promise.all(SURFACES[surface].map((list) => visibleList(turn, list)));
      const digest = fingerprint(lists.flat().map(({ item }) => item.name));
      if ((digests.get(surface) ?? digest) !== digest) notify(`${surface}/list_changed`);
      digests.set(surface, digest);
    }
  }

  async function pass(lists: boolean, changed: ReadonlySet<string>): Promise<void> {
    const subscribed = await interest.uris();
    const principal = subscribed && (await exchange.reauthenticate());
    if (!principal || ownerKey(principal) !== ownerKey(exchange.principal)) return ending.abort();
    const turn = await beginTurn(runtime, { ...exchange, principal });
    if (lists) await compareLists(turn);
    for (const uri of subscribed) {
      const normal = normalUri(uri);
      if (changed.has(normal) && (await mayHearOf(turn, normal))) notify('resources/updated', { uri });
    }
  }

  async function drain(): Promise<void> {
    busy = true;
    while (due && !ending.signal.aborted) {
      const [lists, changed] = [listsStale, new Set(updated)];
      due = listsStale = false;
      updated.clear();
      await holding(runtime.server, ending.signal, () => pass(lists, changed)).catch((error: unknown) => {
        listsStale ||= lists;
        toRefusal(error, runtime, 'Announcing a change');
      });
    }
    busy = false;
  }

  function recheck(): void {
    due = true;
    if (!busy) void drain();
  }

  return {
    recheck,
    async start() {
      await holding(runtime.server, ending.signal, async () => compareLists(await beginTurn(runtime, exchange)));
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
