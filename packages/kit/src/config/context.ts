import type { Limits, Tls } from '@mcp-exposure/probe';
import type { Secrets } from '../credentials/secrets.js';
import { readTrust } from '../credentials/tls.js';
import { layered } from './layered.js';
import type { Loaded } from './load.js';

/** What resolving any part of a config needs. */
export interface Context extends Loaded {
  secrets: Secrets;
  limits: Limits;
  /** The config's CA, without any client certificate. */
  tls?: Tls;
  signal?: AbortSignal;
}

const defaultLimits: Limits = {
  requestMs: 30_000,
  startMs: 60_000,
  answerBytes: 64 * 1024 * 1024,
  concurrency: 8,
  retryMs: 180_000,
};

export async function contextOf(loaded: Loaded, secrets: Secrets, signal?: AbortSignal): Promise<Context> {
  const { config, directory } = loaded;
  const tls = await readTrust(config.tls?.ca, directory, ['tls']);
  return { ...loaded, secrets, signal, tls, limits: layered(defaultLimits, config.limits) };
}
