import type { Hooks } from './hooks.js';
import type { JsonObject } from './json.js';

/** A group of items with one disclosure mode. `resources` includes templates. */
export type Surface = 'tools' | 'prompts' | 'resources' | 'abilities';

/** What the refusal of a hidden item may say. */
export type Disclosure = 'conceal' | 'explain' | 'challenge';

/** Which tool calls the kit may send. */
export type CallLevel = 'read-only' | 'invalid' | 'all';

/** Names by surface; `*` is a wildcard. A resource is named by its URI, a template by its URI template. */
export type Selection = Partial<Record<Surface, readonly string[]>>;

/** An in-process server. */
export type FetchHandler = (request: Request) => Response | Promise<Response>;

/** Whom a connection trusts, and the certificate that it shows, as PEM text. */
export interface Tls {
  /** Every trusted CA. By default, Node's own. */
  ca?: string[];
  cert?: string;
  key?: string;
  passphrase?: string;
}

/** A server reached over Streamable HTTP or HTTP+SSE. */
export interface HttpEndpoint {
  url: string;
  /** Answers in place of the network. */
  fetch?: FetchHandler;
  /** The principal's headers, with lower-case names. Asked before each request, so a token may change. */
  headers(): Promise<Record<string, string>>;
  /** Called after a 401 with the headers that got it. Resolves to true if there is a new credential to try. */
  refresh?(rejected: Record<string, string>): Promise<boolean>;
  tls?: Tls;
  /** Told each answer's headers, which may hold credentials that the server hands out. */
  received?(headers: Record<string, string>): void;
}

/** A server launched as a child process. */
export interface StdioEndpoint {
  command: readonly string[];
  /** Added to the kit's own environment. */
  env: Record<string, string>;
  cwd: string;
}

/** One caller. */
export interface Principal {
  name: string;
  /** The caller without credentials. Being refused at login is no fault, whatever is expected of it. */
  anonymous?: boolean;
  /** The kit added this caller, and the config does not name it. */
  added?: boolean;
  endpoint: HttpEndpoint | StdioEndpoint;
  hidden: Selection;
  visible: Selection;
  /** Abilities exposed to this caller that their own permission check denies. `*` is a wildcard. */
  denied?: readonly string[];
  /** Callers of different tenants share nothing private. */
  tenant?: string;
  /** Text that only the principals who declare it may receive. */
  owns?: readonly string[];
  /** Calls that this caller must be refused, although it lists the tool. */
  refused?: readonly RefusedCall[];
  /** From the lock file: the exact names this caller may see. Anything more fails `listing/expectations`. */
  locked?: Selection;
}

/** A tool call that one principal must be refused. */
export interface RefusedCall {
  tool: string;
  arguments: JsonObject;
}

/** An item as one principal was listed it when the lock file was written. */
export interface LockedItem {
  principal: string;
  kind: 'tool' | 'prompt' | 'resource' | 'template' | 'ability';
  name: string;
  /** The entry as a list gives it, without its prose: the name or URI, the schemas and the annotations. */
  definition: JsonObject;
}

/** Further places where a client can claim who it is, and values to claim there. */
export interface IdentityClaims {
  headers: readonly string[];
  query: readonly string[];
  /** Keys of `_meta`. */
  meta: readonly string[];
  values: readonly string[];
}

/** The three tools through which abilities are reached. */
export interface AbilityTools {
  discover: string;
  getInfo: string;
  execute: string;
  /** The argument that names the ability. */
  nameArgument: string;
  /** The argument of the execute tool that holds the ability's input. */
  parametersArgument: string;
  /** What a refusal without any code counts as. */
  missingCode: 'fail' | 'warn';
}

/** Where the server states how many tools it withholds. */
export interface Counts {
  tool: string;
  /** Dotted path to an object of `visible`, `total` and one number per gate. Empty for the result itself. */
  path: string;
  /** By gate, a regular expression whose first group is the count in the server's instructions. */
  instructions: Record<string, string>;
}

/** A two-step tool that the kit may really run. */
export interface Confirmation {
  tool: string;
  principal: string;
  /** Absent when the `target` hook supplies them. */
  arguments?: JsonObject;
  altered?: JsonObject;
  /** The token's name in the preview and in the confirming arguments. */
  token: string;
}

/** Bounds on a run. */
export interface Limits {
  requestMs: number;
  startMs: number;
  answerBytes: number;
  concurrency: number;
  /** The longest total wait on `Retry-After` for one request. */
  retryMs: number;
}

/** A config with every default, preset, variable and hook resolved: all that a run needs. */
export interface Plan {
  seed: number;
  /** Named principals first, then the anonymous one. */
  principals: readonly Principal[];
  calls: CallLevel;
  /** By item name. Naming a tool or ability permits calling it. */
  arguments: Readonly<Record<string, JsonObject>>;
  untried: Selection & { reason?: string };
  /** Requests a second. */
  rate?: number;
  /** Resources probed for each template or parent path. */
  sample: number;
  disclosure: Record<Surface, Disclosure>;
  /** The part of `disclosure` that the config or its preset asked for. The rest is the default. */
  chosenDisclosure: Partial<Record<Surface, Disclosure>>;
  /** Match the text of refusals that the server sends as successes. None keeps state between matches. */
  refusals: readonly RegExp[];
  /** Objects and tools that everyone may reach on purpose. `*` is a wildcard. */
  shared: readonly string[];
  timing: boolean;
  identity: IdentityClaims;
  /** What the lock file records, also for principals who take no part in this run. */
  lockedItems: readonly LockedItem[];
  /** Principals without credentials in this run, for whom the lock file stands in. */
  absent: readonly Pick<Principal, 'name' | 'owns'>[];
  abilities: AbilityTools;
  counts?: Counts;
  confirmation?: Confirmation;
  hooks: Hooks;
  limits: Limits;
}

/** The run cannot start: bad usage or config, an unreachable server, or a named principal who cannot log in. */
export class SetupError extends Error {
  override name = 'SetupError';
}
