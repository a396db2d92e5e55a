import { isThenable } from '../deadline.js';
import type { Log } from '../log.js';
import type { Principal } from '../policy/principal.js';
import { defaultStore } from './default-store.js';
import { createEvents, type Events } from './events.js';
import { createHandles, type Handles } from './handles.js';
import { createKeeper, type Seen } from './keeper.js';
import { type Limits, type ResolvedLimits, resolveLimits } from './limits.js';
import { createSessions, type Sessions } from './sessions.js';
import { type Controlled, type Controls, createControls, type Settings } from './settings.js';
import { failingClosed, type Store } from './store.js';
import { createStreams, type Streams } from './streams.js';
import { createTokens, type Tokens } from './tokens.js';

export interface StateOptions extends Controlled {
  /** Default: on disk, apart for each application and server. */
  store?: Store;
  log: Log;
  limits?: Partial<Limits>;
}

/** All that changes while one server runs. Whatever needs a store that is failing rejects with `store_unavailable`. */
export interface State {
  limits: ResolvedLimits;
  events: Events;
  controls: Controls;
  /** What a request is decided by: the server's settings, narrowed by those of the caller's site. */
  settingsFor(siteId?: string): Promise<Settings>;
  sessions: Sessions;
  tokens(principal: Principal, purpose: string): Tokens;
  handles(principal: Principal, kind: string): Handles;
  streams: Streams;
  /** Starts listening to the store for changes of settings. Any request does so too. */
  follow(): void;
  /** Stops that. */
  release(): Promise<void>;
}

interface Memory {
  seen: Seen;
  following?: Promise<(() => void) | undefined>;
}

/** By store and id, since a guard may be made afresh for each request. */
const memories = new WeakMap<Store, Map<string, Memory>>();

function memoryOf(store: Store, id: string): Memory {
  const byId = memories.get(store) ?? new Map<string, Memory>();
  const memory = byId.get(id) ?? { seen: new Map() };
  memories.set(store, byId.set(id, memory));
  return memory;
}

export function openState(options: StateOptions): State {
  const { id, log, store: given = defaultStore(id) } = options;
  if (isThenable(given)) throw new TypeError(`Server "${id}": "store" is a promise. Await it.`);
  const limits = resolveLimits(options.limits ?? {}, `Server "${id}"`);
  const store = failingClosed(given, log, limits.waitMs);
  const events = createEvents(store, id);
  const memory = memoryOf(given, id);
  const { controls, settingsFor, notice } = createControls(createKeeper(store, memory.seen, log), events, options);
  const streams = createStreams(limits);

  function follow(): void {
    memory.following ??= events
      .listen((event) => notice(event).catch(() => undefined))
      .catch(() => {
        memory.following = undefined;
        return undefined;
      });
  }

  return {
    limits,
    events,
    controls,
    streams,
    follow,
    sessions: createSessions(store, limits, id),
    tokens: createTokens(store, limits, id),
    handles: createHandles(store, limits, id),
    async settingsFor(siteId) {
      const settings = await settingsFor(siteId);
      follow();
      return settings;
    },
    async release() {
      const { following } = memory;
      memory.following = undefined;
      (await following)?.();
    },
  };
}
