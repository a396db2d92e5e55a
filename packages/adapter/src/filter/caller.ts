import type { Log } from '../log.js';
import type { Consult } from '../policy/consult.js';
import type { CompiledPolicy } from '../policy/policy.js';
import type { Tier } from '../policy/tiers.js';
import type { VisibilityContext } from '../policy/visibility.js';
import type { Handles } from '../state/handles.js';
import type { Settings } from '../state/settings.js';
import type { Catalog } from './catalog.js';

/** All that a decision reads. It is made for one request and never outlives it. */
export interface Caller {
  readonly policy: CompiledPolicy;
  /** The server's, narrowed by those of the caller's site. */
  readonly settings: Settings;
  readonly context: VisibilityContext;
  /** The highest tier that the credential's scope allows. */
  readonly scopeTier: Tier | undefined;
  readonly catalog: Catalog;
  /** The items that a mistaken rule was probably meant for. */
  readonly suspects?: ReadonlySet<string>;
  /** Whether the rules on resources judge a URI by its template's name too, as patterns do. */
  readonly byPatterns: boolean;
  readonly consult: Consult;
  readonly log: Log;
  handles(kind: 'task' | 'request-state'): Handles;
}
