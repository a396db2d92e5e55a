import { unwatchFile, watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { hasCallers } from './config/consistency.js';
import type { Loaded } from './config/load.js';
import { messageOf, refuse } from './config/problems.js';
import type { Core } from './core.js';

const AT_START = [
  'listen',
  'origin',
  'allowedHosts',
  'allowedOrigins',
  'siteInfo',
  'audit',
  'store',
  'id',
  'limits',
] as const;
/** Polling also sees a file that is replaced by a rename or behind a link, as editors and Kubernetes do it. */
const POLL_MS = 200;
const SETTLE_MS = 300;

export interface Reloader {
  reload(): Promise<void>;
  stop(): void;
}

/** Reads the file again whenever it has changed and come to rest, so that half of one is never read. */
export function watchConfig(core: Core, first: Loaded, read: () => Loaded): Reloader {
  const { log } = core.filter;
  let queue: Promise<unknown> = Promise.resolve();
  let settling: NodeJS.Timeout | undefined;

  async function apply(): Promise<void> {
    const loaded = read();
    if (hasCallers(loaded.config) !== hasCallers(first.config)) {
      refuse([{ path: ['callers'], cause: 'going from no callers to some, or back, takes a restart' }], loaded.locate);
    }
    await core.replace(loaded);
    const fixed: string[] = AT_START.filter((key) => !isDeepStrictEqual(loaded.config[key], first.config[key]));
    if (loaded.config.jwt?.issuer !== first.config.jwt?.issuer) fixed.push('the issuer in the resource metadata');
    const rest = fixed.length > 0 ? ` It takes a restart to change ${fixed.join(', ')}.` : '';
    log({ level: 'info', event: 'config_reloaded', message: `The config was read again.${rest}` });
  }

  function reload(): Promise<void> {
    const done = queue.then(apply);
    queue = done.catch((error: unknown) =>
      log({ level: 'error', event: 'config_refused', message: `The old policy stays. ${messageOf(error)}` }),
    );
    return done;
  }

  function changed(): void {
    clearTimeout(settling);
    settling = setTimeout(() => reload().catch(() => undefined), SETTLE_MS).unref();
  }
  if (first.file) watchFile(first.file, { interval: POLL_MS, persistent: false }, changed);
  return {
    reload,
    stop() {
      clearTimeout(settling);
      if (first.file) unwatchFile(first.file, changed);
    },
  };
}
