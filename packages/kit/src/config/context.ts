import type { Limits } from '@mcp-exposure/probe';
import type { Secrets } from '../credentials/secrets.js';
import type { Loaded } from './load.js';

/** What resolving any part of a config needs. */
export interface Context extends Loaded {
  secrets: Secrets;
  limits: Limits;
  signal?: AbortSignal;
}
