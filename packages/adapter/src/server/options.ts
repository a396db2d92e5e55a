import type { Audit } from '../filter/audit.js';
import type { Log } from '../log.js';
import type { Policy } from '../policy/policy.js';
import type { Limits } from '../state/limits.js';
import type { Store } from '../state/store.js';
import type { Interceptor } from './context.js';
import type { ExposureFilter } from './exposure.js';
import type { Registry } from './registry/registry.js';

/** Describes one server. */
export interface ServerOptions {
  /** Names the server to filters and in the store. Replicas share it. */
  id: string;
  registry: Registry;
  /** Default: the id. */
  name?: string;
  /** Default `0.0.0`. */
  version?: string;
  description?: string;
  /** For the model. Default: the description. */
  instructions?: string;
  /** Its path over HTTP. Default `/mcp`. */
  route?: string;
  policy?: Policy;
  /** Exposure filters of this server alone. They run after the registry's. */
  filters?: readonly ExposureFilter[];
  /** The first is the outermost. */
  interceptors?: readonly Interceptor[];
  /** Serves the discover, get-info and execute tools. Default `true`. */
  abilityTools?: boolean;
  /** Serves `get-site-info`. Default `true`. */
  siteInfo?: boolean;
  /** Items for each page of a list. Default: one page. */
  pageSize?: number;
  /** The arguments that name a call's target in logs. Default `id`, `post_id`, `attachment_id`, `media_id`, `user_id`, `slug`, `name`. */
  targetKeys?: readonly string[];
  /** Default: settings on disk, apart for each application and server, and the rest in memory. */
  store?: Store;
  /** Default: JSON lines on stderr. */
  log?: Log;
  /** Gets one event for each decision, with the true reason for a refusal. */
  audit?: Audit;
  limits?: Partial<Limits>;
}
