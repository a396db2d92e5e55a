import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { type Application, fileNameFor, runningApplication, stateDirectory } from './directory.js';
import { diskStore } from './disk.js';
import { fingerprint } from './fingerprint.js';
import { inherit, readLabel, writeLabel } from './labels.js';
import { assignSlots, type Unnamed } from './roster.js';
import type { Store } from './store.js';

let running: Application | undefined;
const application = (): Application => (running ??= runningApplication());

/** The application's folder, which follows it when it moves. */
function findHome(): { home: string; label(): void } {
  const { path, name } = application();
  const home = stateDirectory(path);
  const label = (): void => writeLabel(home, { path, name });
  inherit<Application>(home, (other) => other.name === name && !existsSync(other.path));
  if (existsSync(home)) label();
  return { home, label };
}

/** `label` runs before a setting is saved, since nothing is written until then. */
function storeAt(directory: string, home: string, label: () => void): Store {
  const disk = diskStore({ directory });
  return {
    ...disk,
    read: (table, id, ttlMs) =>
      disk.read(table, id, ttlMs).catch((error: unknown) => {
        // An account without a home that it can enter has never saved anything.
        if (existsSync(dirname(home))) throw error;
        return undefined;
      }),
    async write(table, ...change) {
      if (table === 'settings') label();
      return disk.write(table, ...change);
    },
  };
}

const stores = new Map<string, Store>();

/** One for each application and server. */
export function defaultStore(server: string): Store {
  const directory = join(stateDirectory(application().path), fileNameFor(server));
  let store = stores.get(directory);
  if (!store) {
    const { home, label } = findHome();
    store = storeAt(directory, home, label);
    stores.set(directory, store);
  }
  return store;
}

const unnamed: Unnamed[] = [];

function storeOfUnnamed(guard: Unnamed): Store {
  const { path, script } = application();
  const { home, label: labelHome } = findHome();
  const folder = join(home, fileNameFor(`guards of ${script}`));
  type Label = { script: string; guards: Unnamed[] };
  inherit<Label>(folder, (other) => !existsSync(join(path, other.script)));
  const roster = (): Unnamed[] => assignSlots(unnamed, readLabel<Label>(folder)?.guards ?? []);
  function label(): void {
    labelHome();
    writeLabel(folder, { script, guards: roster() });
  }
  if (existsSync(folder)) label();
  else roster();
  return storeAt(join(folder, String(guard.slot)), home, label);
}

/** Opened when it is first used, by which time the script has made the guards that this one must be told from. */
function lazily(open: () => Store): Store {
  let opened: Store | undefined;
  const store = (): Store => (opened ??= open());
  return {
    read: (...input) => store().read(...input),
    write: (...input) => store().write(...input),
    take: (...input) => store().take(...input),
    publish: (message) => store().publish(message),
    subscribe: (listener) => store().subscribe(listener),
  };
}

const UNNAMED = 'default';
const claimed = new WeakSet<Store>();

/**
 * Where a guard keeps its settings.
 *
 * @throws If it would share the settings of another guard by accident.
 */
export function placeGuard(options: { id?: string; store?: Store }): { id: string; store: Store } {
  const { id, store } = options;
  if (id !== undefined) return { id, store: store ?? defaultStore(id) };
  if (!store) {
    const written = inspect(options, { depth: null, sorted: true, maxArrayLength: null });
    const guard = { order: unnamed.length, options: fingerprint(written) };
    unnamed.push(guard);
    return { id: UNNAMED, store: lazily(() => storeOfUnnamed(guard)) };
  }
  if (claimed.has(store)) {
    throw new Error(
      `createGuard(): another guard on this store already has the id "${UNNAMED}". Give this one an "id".`,
    );
  }
  claimed.add(store);
  return { id: UNNAMED, store };
}
