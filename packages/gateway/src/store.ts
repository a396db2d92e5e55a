import type { Store } from '@mcp-exposure/adapter';
import { diskStore, stateDirectory } from '@mcp-exposure/adapter/filter';
import type { Loaded } from './config/load.js';
import { messageOf, refuse } from './config/problems.js';

/** Without Redis, pause and switches are kept on disk by the config file's path, where the command finds them too. */
export async function openStore({ config, file, locate }: Loaded): Promise<(Store & { close?(): void }) | undefined> {
  if (config.store === undefined)
    return file === undefined ? undefined : diskStore({ directory: stateDirectory(file) });
  try {
    const { redisStore } = await import('@mcp-exposure/adapter/redis');
    return await redisStore({ url: config.store });
  } catch (error) {
    const missing = Object(error).code === 'ERR_MODULE_NOT_FOUND';
    return refuse(
      [{ path: ['store'], cause: missing ? 'needs the package redis: npm install redis' : messageOf(error) }],
      locate,
    );
  }
}
