import type {
  AbilityTools,
  CallLevel,
  Check,
  Counts,
  Disclosure,
  FetchHandler,
  Hooks,
  IdentityClaims,
  JsonObject,
  Limits,
  Selection,
  Surface,
} from '@mcp-exposure/probe';

/** A hook outside this process: a command (JSON on stdin and stdout) or a URL (JSON by POST). */
export type ExternalHook =
  string | readonly string[] | { command: readonly string[] } | { url: string; headers?: Record<string, string> };

/** Where a server is. Give `url` or `fetch` for HTTP, or `command` for stdio. */
export interface EndpointConfig {
  url?: string;
  /** Answers requests in this process, in place of the network. */
  fetch?: FetchHandler;
  /** A program, or a program and its arguments. No shell is involved. */
  command?: string | readonly string[];
  /** Appended to `command`. */
  args?: readonly string[];
  /** Added to the kit's own environment. */
  env?: Record<string, string>;
  /** Relative to the config file, which is also the default. */
  cwd?: string;
  /** An entry in an editor's `mcp.json`, which supplies the endpoint. */
  server?: { file: string; name: string };
  tls?: TlsConfig;
}

/** PEM files, relative to the config file. */
export interface TlsConfig {
  /** A CA to trust besides the usual ones. */
  ca?: string;
  /** A client certificate. */
  cert?: string;
  /** Its private key, unless that is in the same file. */
  key?: string;
  passphrase?: string;
}

/** How `mcp-exposure login` logs a principal in. */
export interface LoginConfig {
  /** The server to log in to, where the principal reaches it through a gateway. */
  url?: string;
  /** A registered client. Without one, the kit registers its own. */
  clientId?: string;
  clientSecret?: string;
  /** By default, what the server asks for. */
  scope?: string;
  /** A loopback URL. By default `http://127.0.0.1:PORT/callback`, on a free port. */
  redirectUri?: string;
  /** OpenID's `prompt`. By default the user is asked to sign in again. */
  prompt?: string;
}

/** The OAuth client credentials grant. */
export interface OAuthConfig {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  /** The RFC 8707 resource indicator. By default the server's URL. */
  resource?: string;
  audience?: string;
  /** Whether the secret goes in a Basic header (the default) or in the form. */
  clientAuth?: 'basic' | 'post';
}

/** One caller. Its endpoint keys vary or replace those at the top of the config. */
export interface PrincipalConfig extends EndpointConfig {
  /** A function is asked before each request. */
  headers?: Record<string, string> | (() => Record<string, string> | Promise<Record<string, string>>);
  /** A command that prints a bearer token. It runs again when the token expires or is rejected. */
  token?: { command: readonly string[] };
  oauth?: OAuthConfig;
  /** Uses the tokens that `mcp-exposure login` keeps for this principal. */
  login?: boolean | LoginConfig;
  /** What this caller must not see. An exact name is probed even when nobody lists it. */
  hidden?: Selection;
  /** What this caller must see. */
  visible?: Selection;
  /** Abilities exposed to this caller that their own permission check denies. `*` is a wildcard. */
  denied?: readonly string[];
  /** Callers of different tenants share nothing private. */
  tenant?: string;
  /** Text that only the principals who declare it may receive. */
  owns?: readonly string[];
  /** Calls that this caller must be refused, although it lists the tool. Each is really sent, once. */
  refused?: readonly { tool: string; arguments?: JsonObject }[];
}

/** What to check, as whom, and what the kit may call. Any string may hold `${ENV}` names. */
export interface Config extends EndpointConfig {
  /** For editors. */
  $schema?: string;
  version?: 1;
  /** The callers, by name. One named `anonymous` that has no credentials may be refused at login. */
  principals: Record<string, PrincipalConfig>;
  /** Which tool calls the kit may send. The default is `read-only`. */
  calls?: CallLevel;
  /** By item name. Naming a tool or ability permits calling it. */
  arguments?: Record<string, JsonObject>;
  /** Accepted as not called: warns, and never passes. */
  untried?: Selection & { reason?: string };
  /** Requests a second. There is no cap by default. */
  rate?: number;
  /** Resources probed for each template or parent path. The default is 20. */
  sample?: number;
  seed?: number;
  /** Checks to run: ids, suite names, or globs with `*`. */
  only?: string | readonly string[];
  /** Checks to leave out, named as for `only`. */
  skip?: string | readonly string[];
  disclosure?: Partial<Record<Surface, Disclosure>>;
  /** Regular expressions for refusals that the server sends as successes. */
  refusals?: readonly (string | RegExp)[];
  /** Objects and tools that everyone may reach on purpose. `*` is a wildcard. */
  shared?: readonly string[];
  /** Whether to compare how long refusals take. That costs many requests. */
  timing?: boolean;
  /** The server's own headers, query parameters and `_meta` keys that could name a caller, and values to try there. */
  identity?: Partial<IdentityClaims>;
  preset?: 'wordpress' | 'saddle' | 'yii3';
  abilities?: Partial<AbilityTools>;
  counts?: Partial<Counts>;
  /** A two-step tool that the kit may really run. The `target` hook can stand in for `arguments` and `altered`. */
  confirmation?: { tool: string; principal: string; arguments?: JsonObject; altered?: JsonObject; token?: string };
  hooks?: { [Name in keyof Hooks]?: Hooks[Name] | ExternalHook };
  /** Checks of your own, from `defineCheck`. */
  checks?: readonly Check[];
  limits?: Partial<Limits>;
  /** The lock file, relative to the config file. */
  lock?: string;
  /** The baseline file, relative to the config file. */
  baseline?: string;
}

/** What a kind of server needs. The user's config overrides it, key by key. */
export interface Preset extends Pick<Config, 'disclosure' | 'abilities' | 'counts' | 'arguments' | 'refusals'> {
  confirmation?: { token: string };
  /** Hidden from every named principal. */
  hidden?: Selection;
}

/** Types a config, for completion in a TS or JS config file. */
export const defineConfig = (config: Config): Config => config;
