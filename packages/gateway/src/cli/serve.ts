import { hasCallers } from '../config/consistency.js';
import { type Loaded, load } from '../config/load.js';
import { ConfigError } from '../config/problems.js';
import type { GatewayConfig } from '../config/types.js';
import { startGateway } from '../gateway.js';

export interface ServeFlags {
  listen?: string;
  upstream?: string;
  deny?: string[];
  audit?: string;
  timeout?: string;
  caller?: string;
  stdio?: boolean;
}

function reader(file: string | undefined, command: string[], flags: ServeFlags): () => Loaded {
  const { listen, upstream: url, deny, audit, timeout } = flags;
  const defined = <T extends object>(all: T): T =>
    Object.fromEntries(Object.entries(all).filter(([, one]) => one !== undefined)) as T;
  if (file !== undefined) {
    if ((url ?? deny ?? audit ?? timeout ?? command[0]) === undefined) return () => load(file, defined({ listen }));
    throw new ConfigError(
      `With a config file, only --listen, --stdio and --caller are flags. The rest goes in ${file}.`,
    );
  }
  if (url === undefined && command.length === 0) {
    throw new ConfigError('Name a config file, or the upstream: --upstream URL, or its command after --. See --help.');
  }
  const upstream = defined({ url, command: command.length > 0 ? command : undefined });
  const limits = timeout === undefined ? undefined : { timeoutSeconds: Number(timeout) };
  return () => load(defined<GatewayConfig>({ listen, upstream, deny, audit, limits }));
}

/** Serves until a signal comes or, over stdio, the input ends. */
export async function serve(file: string | undefined, command: string[], flags: ServeFlags): Promise<void> {
  const read = reader(file, command, flags);
  const loaded = read();
  const { config } = loaded;
  // From the start, so that no child outlives a gateway that is stopped while it starts.
  const stopped = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve);
  });
  const gateway = await Promise.race([startGateway(loaded, read, {}), stopped.then(() => undefined)]);
  if (!gateway) return;
  try {
    if (flags.stdio || flags.caller !== undefined || !(config.listen || hasCallers(config))) {
      await Promise.race([gateway.serveStdio({ caller: flags.caller }), stopped]);
    } else {
      process.stderr.write(`Listening on ${await gateway.listen()}\n`);
      await stopped;
    }
  } finally {
    await gateway.close();
  }
}
