import type { Plan, Principal } from '../model/plan.js';
import type { CheckResult } from '../model/result.js';
import type { Catalogue } from '../survey/items.js';
import type { Caller, Item, Kind, Target } from '../survey/model.js';
import type { Usage } from '../survey/usage.js';
import type { Reply } from '../wire/connection.js';
import type { Guise } from '../wire/guise.js';
import type { Login } from '../wire/login.js';
import type { McpRequest } from '../wire/message.js';
import type { Traffic } from '../wire/traffic.js';
import type { Memory } from './memory.js';
import type { Part } from './part.js';
import type { Path } from './path.js';

/** Who sees what, and the ways to ask the server more. */
export interface Survey {
  plan: Plan;
  /** @internal */
  traffic: Traffic;
  /** @internal */
  path: Path;
  /** @internal */
  memory: Memory;
  /** Each principal in each era: the named ones, then the anonymous one. */
  callers: readonly Caller[];
  /** The same callers' tools, as a client that declares every capability is listed them. */
  capable: readonly Caller[];
  items: Catalogue;
  /** Where only a sample of the hidden resources is probed. */
  coverage: NonNullable<CheckResult['coverage']>;
  /** The targets to probe. */
  hidden(...kinds: Kind[]): Target[];
  /** The hidden tools that no list has, and only a search shows. A plain call may not reach them. */
  catalogued: readonly Target[];
  /** The names of all that is hidden from a caller, sampled or not. */
  hiddenFrom(caller: Caller, kind: Kind): ReadonlySet<string>;
  /** The read-only items that a caller is listed and that are not hidden from it, but for tools that would change its list. */
  usable(caller: Caller, kind: Kind): Item[];
  usage(item: Item): Usage;
  /** The templates that a caller lists and that cover a URI. */
  templatesOver(caller: Caller, uri: string): string[];
  /** Missing names shaped like an item's, under the same templates for this caller. */
  decoys(caller: Caller, item: Item, count: number, near?: boolean): string[];
  /** A caller's answer to a request, which is sent once until a hook changes the server. A large answer is abridged. */
  ask(caller: Caller, request: McpRequest): Promise<Reply>;
  /** Whether `use` has that answer already. */
  used(caller: Caller, item: Item): boolean;
  /** A caller's answer to the plain valid request for an item. It throws if the config does not permit the call. */
  use(caller: Caller, item: Item): Promise<Reply>;
  /** @internal What is wrong with the server's transport, and the kit has worked around. */
  notes: Traffic['notes'];
  /** A new connection for a caller. It is closed when the check ends. */
  reconnect(caller: Caller, protocol?: string, guise?: Guise): Promise<Login>;
  /** @internal A caller's second connection, which checks share for what could disturb its usual one. Whoever `takes` it closes it. */
  spare(caller: Caller, takes?: boolean): Promise<Login>;
  /** A new connection at a caller's endpoint and in its era, for a principal of the check's own making. */
  connectAs(principal: Principal, like: Caller): Promise<Login>;
  /** A failure from `observe` stands only if it comes again, with the sentinel for `method` served before and after. */
  repeated(caller: Caller, method: string, observe: () => Promise<Part>): Promise<Part>;
  /** Plays requests whose order or overlap matters, with nothing in between. Undefined if trouble disturbed every take. */
  scene<T>(play: () => Promise<T>): Promise<T | undefined>;
}
