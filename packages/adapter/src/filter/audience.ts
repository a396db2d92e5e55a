import { isDeepStrictEqual } from 'node:util';
import { type Kind, type Message, NOTIFICATIONS, type Notice } from '../protocol/methods.js';
import type { Caller } from './caller.js';
import type { Entry } from './catalog.js';
import { ownsTask } from './handles.js';
import { shownAmong } from './lists.js';
import { lookUp } from './names.js';
import type { Visit } from './visit.js';

/** Whoever is at the other end of one connection or stream. Their rights are read afresh for each notification. */
export interface Audience {
  /** Whether to deliver a notification of the server's. Verdicts come in order. During an outage it is `false`. */
  hears(notification: Message): Promise<boolean>;
  /**
   * Of these `list_changed` methods, those whose list differs for this caller from when it was last looked at: none,
   * the first time. It rejects during an outage.
   */
  changedLists(methods?: readonly string[]): Promise<string[]>;
}

/** The methods that announce a change of the tools, the prompts and the resources. */
export const LIST_CHANGES = ['tools', 'prompts', 'resources'].map((list) => `notifications/${list}/list_changed`);

/** Whether a notification tells of nothing that a caller could be kept from, and so need not wait for a verdict. */
export function isHarmless(method: string): boolean {
  const { from = 'client', names, changes } = NOTIFICATIONS.get(method) ?? {};
  return from !== 'client' && !names && !changes;
}

/** The entries are the catalogue's own array, so that a stream holds only a byte for each. */
interface Snapshot {
  entries: readonly Entry[];
  shown: Uint8Array;
}

/** `visit` authenticates the caller again, and gives nothing if that fails. */
export function createAudience(visit: () => Promise<Visit | undefined>): Audience {
  const known = new Map<Kind, Snapshot>();
  const waiting = new Set<string>();
  let queue: Promise<unknown> = Promise.resolve();

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = queue.then(work);
    queue = done.catch(() => undefined);
    return done;
  }

  /** For each kind that was looked at before: whether anything in it changed, and whether this caller can tell. */
  async function compare(caller: Caller, kinds: readonly Kind[]): Promise<{ any: boolean; shown: boolean }[]> {
    const snapshots = await Promise.all(kinds.map((kind) => snapshotOf(caller, kind)));
    return kinds.flatMap((kind, index) => {
      const [before, now] = [known.get(kind), snapshots[index] as Snapshot];
      known.set(kind, now);
      return before ? [{ any: differ(before.entries, now.entries), shown: differ(shownIn(before), shownIn(now)) }] : [];
    });
  }

  async function judge({ method, params = {} }: Message, notice?: Notice): Promise<boolean> {
    waiting.delete(method);
    const now = await visit();
    if (!now) return false;
    const caller = await now.caller();
    if (!notice) return caller.policy.passesMethod(method);
    if (notice.names === 'resource') return now.couldRead(String(params.uri));
    if (notice.names === 'task') return ownsTask(caller, params.taskId);
    if (notice.names === 'event') return !!(await lookUp(caller, { kind: 'event', name: String(params.name) })).entry;
    if (!notice.changes) return notice.from !== 'client';
    const changes = await compare(caller, notice.changes);
    // If no entry changed, the server is announcing a change of its own, such as in what a template lists.
    return changes.some(({ shown }) => shown) || !changes.some(({ any }) => any);
  }

  return {
    async hears(notification) {
      const { method } = notification;
      const notice = NOTIFICATIONS.get(method);
      if (isHarmless(method)) return true;
      // A burst of registrations is judged, and announced, as one.
      if (waiting.has(method)) return false;
      if (notice?.changes) waiting.add(method);
      return inTurn(() => judge(notification, notice)).catch(() => false);
    },
    changedLists: (methods = LIST_CHANGES) =>
      inTurn(async () => {
        const caller = await (await visit())?.caller();
        if (!caller) return [];
        // A list that cannot be decided leaves every snapshot as it was, so that no change is lost.
        const before = new Map(known);
        try {
          const changed: string[] = [];
          for (const method of methods) {
            const changes = await compare(caller, NOTIFICATIONS.get(method)?.changes ?? []);
            if (changes.some(({ shown }) => shown)) changed.push(method);
          }
          return changed;
        } catch (error) {
          for (const [kind, snapshot] of before) known.set(kind, snapshot);
          throw error;
        }
      }),
  };
}

async function snapshotOf(caller: Caller, kind: Kind): Promise<Snapshot> {
  const entries = await caller.catalog.entries(kind);
  const shown = new Set(await shownAmong(caller, kind, entries));
  return { entries, shown: Uint8Array.from(entries, (entry) => Number(shown.has(entry))) };
}

function shownIn({ entries, shown }: Snapshot): Entry[] {
  return entries.filter((_, index) => shown[index]);
}

function differ(before: readonly Entry[], now: readonly Entry[]): boolean {
  const same = ({ item, listed }: Entry, index: number): boolean =>
    item.name === now[index]?.item.name && isDeepStrictEqual(listed, now[index].listed);
  return before !== now && (before.length !== now.length || !before.every(same));
}
