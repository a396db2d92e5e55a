import { readFileSync, statSync, unwatchFile, watchFile } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { fileNameFor } from './directory.js';
import { type MemoryStoreOptions, memoryStore } from './memory.js';
import { applyChanges, type Changes, type Fields, type Store } from './store.js';

/** Where a disk store keeps its settings. */
export interface DiskStoreOptions extends MemoryStoreOptions {
  /** It is made when the first setting is saved. */
  directory: string;
}

const FORMAT = 1;
const decoder = new TextDecoder();
const POLL_MS = 500;
/** A lock this old was left by a process that died. */
const STALE_LOCK_MS = 3000;

/**
 * The default store. Settings are files, which survive a restart and which the processes of one machine share.
 * Sessions and tokens stay in memory.
 *
 * @example
 * ```js
 * defineServer({ id: 'shop', registry, store: diskStore({ directory: '/var/lib/shop' }) });
 * ```
 */
export function diskStore({ directory: given, ...bounds }: DiskStoreOptions): Store {
  if (typeof given !== 'string' || given === '') throw new TypeError('diskStore() needs a "directory".');
  const directory = resolve(given);
  const memory = memoryStore(bounds);
  const files = new LRUCache<string, string>({
    max: 1000,
    memoMethod: (id) => join(directory, `${fileNameFor(id)}.json`),
  });
  let queue: Promise<unknown> = Promise.resolve();

  /** Resolves to the record as it was. */
  function update(id: string, change: (fields?: Fields) => Fields | undefined): Promise<Fields | undefined> {
    const file = files.memo(id);
    const updating = queue.then(async () => {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      await lock(`${file}.lock`);
      try {
        const before = load(file);
        const fields = change(before);
        // Renamed into place, so that neither a reader nor a crash meets half a file.
        const draft = `${file}.${process.pid}.tmp`;
        await writeFile(draft, `${JSON.stringify({ version: FORMAT, id, fields }, null, 2)}\n`, { flush: true });
        await rename(draft, file);
        return before;
      } finally {
        await rm(`${file}.lock`, { force: true });
      }
    });
    queue = updating.catch(() => undefined);
    return updating;
  }

  const save = async (id: string, changes: Changes): Promise<void> =>
    void (await update(id, (fields) => applyChanges(fields, changes)));

  return {
    read: async (table, id, ttlMs) => (table === 'settings' ? load(files.memo(id)) : memory.read(table, id, ttlMs)),
    write: (table, id, fields, ttlMs) =>
      table === 'settings' ? save(id, fields) : memory.write(table, id, fields, ttlMs),
    take: (table, id) => (table === 'settings' ? update(id, () => undefined) : memory.take(table, id)),
    publish: memory.publish,
    async subscribe(listener) {
      const stop = await memory.subscribe(listener);
      // Another process's messages never arrive, so its change counts as a gap. Polling needs no directory to exist.
      const changed = ({ mtimeMs }: { mtimeMs: number }): void => void (mtimeMs > 0 && listener());
      watchFile(directory, { interval: POLL_MS, persistent: false }, changed);
      return () => {
        stop();
        unwatchFile(directory, changed);
      };
    },
  };
}

/** Synchronous, since it runs for every request and the thread pool would cost more than the read. */
function load(file: string): Fields | undefined {
  try {
    if (!statSync(file, { throwIfNoEntry: false })) return undefined;
    const { version, fields = {} } = JSON.parse(decoder.decode(readFileSync(file)));
    if (version !== FORMAT) throw new Error(`its version is ${version}, and this release reads ${FORMAT}`);
    if (Object.values(fields).some((value) => typeof value !== 'string')) throw new Error('a field is not text');
    return applyChanges(fields, {});
  } catch (cause) {
    throw new Error(`Cannot read the settings in ${file}: ${(cause as Error).message}`, { cause });
  }
}

async function lock(path: string): Promise<void> {
  for (;;) {
    try {
      return await writeFile(path, '', { flag: 'wx' });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    const since = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    await (Math.abs(Date.now() - since) > STALE_LOCK_MS ? rm(path, { force: true }) : setTimeout(5));
  }
}
