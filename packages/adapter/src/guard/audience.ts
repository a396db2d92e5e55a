import { visibleTo } from '../filter/gates.js';
import type { Caller } from '../policy/policy.js';
import type { Item } from '../policy/visibility.js';
import { type Entry, enabled } from './catalog.js';
import { openExchange } from './exchange.js';
import { createUriJudge } from './resources.js';
import type { Credentials } from './rules.js';
import type { Guarded, Message } from './sdk.js';

/** Whoever is at the other end of one connection or stream. Their rights are read afresh for each notification. */
export interface Audience {
  /** Whether to deliver a notification about items. Nothing for any other message, which must not be delayed. */
  mayHear(message: Message): Promise<boolean> | undefined;
  /** Starts telling them when a policy change alters their lists. */
  follow(): Promise<void>;
  leave(): void;
}

const LISTS = new Map<string, Item['kind'][]>([
  ['notifications/tools/list_changed', ['tool']],
  ['notifications/prompts/list_changed', ['prompt']],
  ['notifications/resources/list_changed', ['resource', 'template']],
]);

/** The members of a registration that the SDKs' `update` replaces. */
const MEMBERS = [
  ...['enabled', 'name', 'title', 'description', 'annotations', 'icons', '_meta', 'metadata', 'resourceTemplate'],
  ...['inputSchema', 'outputSchema', 'argsSchema', 'handler', 'callback', 'readCallback'],
];

interface Snapshot {
  all: unknown[];
  visible: unknown[];
}

export function createAudience(
  guarded: Guarded,
  credentials: () => Credentials,
  announce: (method: string) => Promise<void> | void,
): Audience {
  const { catalog, rules } = guarded;
  const known = new Map<string, Snapshot>();
  const pending = new Set<string>();
  let following: Promise<(() => void) | undefined> | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  let left = false;

  /** One at a time, so that notifications keep their order. Without a caller or a store, nothing is told. */
  function asCaller(judge: (caller: Caller) => Promise<boolean>): Promise<boolean> {
    const verdict = queue
      .then(async () => {
        const exchange = await openExchange(guarded, credentials());
        return exchange !== undefined && judge(await exchange.caller());
      })
      .catch(() => false);
    queue = verdict;
    return verdict;
  }

  /** Which parts of a list differ from when it was last looked at. Nothing, the first time. */
  async function changes(method: string, caller: Caller): Promise<Record<keyof Snapshot, boolean> | undefined> {
    const all = catalog.registered(...(LISTS.get(method) ?? []));
    const now = { all: fingerprint(all), visible: fingerprint(await visibleTo(enabled(all), caller)) };
    const before = known.get(method);
    known.set(method, now);
    return before && { all: differ(before.all, now.all), visible: differ(before.visible, now.visible) };
  }

  function announceChanges(): Promise<boolean> {
    return asCaller(async (caller) => {
      for (const method of LISTS.keys()) if ((await changes(method, caller))?.visible && !left) await announce(method);
      return true;
    });
  }

  return {
    mayHear({ method = '', params }) {
      if (method === 'notifications/resources/updated') {
        return asCaller((caller) => createUriJudge(catalog, caller).mayHearOf(String(params?.uri)));
      }
      if (!LISTS.has(method)) return undefined;
      // A burst of registrations is judged, and announced, as one.
      if (pending.has(method)) return Promise.resolve(false);
      pending.add(method);
      return asCaller(async (caller) => {
        pending.delete(method);
        const changed = await changes(method, caller);
        // If no registration changed, the server is announcing a change of its own, such as in a template's list.
        return !changed || changed.visible || !changed.all;
      }).finally(() => pending.delete(method));
    },
    async follow() {
      if (left) return;
      following ??= rules.events
        .listen(({ type }) => type === 'policy' && announceChanges())
        .catch(() => (following = undefined));
      await following;
      if (known.size < LISTS.size) await announceChanges();
    },
    leave() {
      left = true;
      void following?.then((stop) => stop?.());
    },
  };
}

function fingerprint(entries: Entry[]): unknown[] {
  return entries.flatMap(({ item, registration }) => [
    item.name,
    ...MEMBERS.map((key) => Reflect.get(registration, key)),
  ]);
}

function differ(before: unknown[], now: unknown[]): boolean {
  return before.length !== now.length || before.some((value, index) => value !== now[index]);
}
