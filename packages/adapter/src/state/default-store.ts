import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileNameFor, runningApplication, SCRIPT, stateDirectory } from './directory.js';
import { diskStore } from './disk.js';
import type { Store } from './store.js';

const stores = new Map<string, Store>();
let application: string | undefined;

/** One for each application and server. */
export function defaultStore(server: string): Store {
  application ??= runningApplication();
  const home = stateDirectory(application);
  const directory = join(home, fileNameFor(server));
  const known = stores.get(directory);
  if (known) return known;

  const disk = diskStore({ directory });
  const store: Store = {
    ...disk,
    read: (table, id, ttlMs) =>
      disk.read(table, id, ttlMs).catch((error: unknown) => {
        // An account without a home that it can enter has never saved anything.
        if (existsSync(dirname(home))) throw error;
        return undefined;
      }),
  };
  stores.set(directory, store);
  return store;
}

const UNNAMED = 'default';
const claimed = new WeakSet<Store>();
let unnamedGuards = 0;

/**
 * Where a guard keeps its settings. On the default store, one without an id is known by its script and by the order in
 * which the script makes such guards, so that an edit of its policy does not move it.
 *
 * @throws If it would share the settings of another guard by accident.
 */
export function placeGuard({ id, store }: { id?: string; store?: Store }): { id: string; store: Store } {
  if (id !== undefined) return { id, store: store ?? defaultStore(id) };
  if (!store) {
    const script = relative(runningApplication(), SCRIPT);
    return { id: UNNAMED, store: defaultStore(`guard ${++unnamedGuards} of ${script}`) };
  }
  if (claimed.has(store)) {
    throw new Error(
      `createGuard(): another guard on this store already has the id "${UNNAMED}". Give this one an "id".`,
    );
  }
  claimed.add(store);
  return { id: UNNAMED, store };
}
