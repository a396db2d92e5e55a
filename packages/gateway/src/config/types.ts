/** Files in PEM, from the config file's folder. */
export interface TlsConfig {
  /** A private CA to trust, beside Node's own. */
  ca?: string;
  /** A client certificate. */
  cert?: string;
  /** The client certificate's key. */
  key?: string;
}

/** What the gateway shows the upstream. */
export interface UpstreamCredential {
  headers?: Record<string, string>;
  env?: Record<string, string>;
  tls?: TlsConfig;
}

/** The server behind the gateway: a `url` or a `command`. */
export interface UpstreamConfig extends UpstreamCredential {
  url?: string;
  command?: string[];
  cwd?: string;
  /** What else of a caller's request goes upstream. The upstream must not take it for more than a claim. */
  forward?: { headers?: string[]; meta?: string[] };
}

/** One caller that the gateway knows by name. */
export interface CallerConfig {
  /** Its bearer token. */
  token?: string;
  /** In place of a token: the `sub` of its JWTs. */
  subject?: string;
  roles: string[];
  /** Added to the upstream's, for this caller alone. */
  upstream?: UpstreamCredential;
}

/** Callers whom an authorization server vouches for. */
export interface JwtConfig {
  issuer: string;
  jwksUrl: string;
  audience: string;
  /** The claim that holds the roles, or a dotted path to it. Default `roles`. */
  rolesClaim?: string;
  /** The scope that grants each tier. Once named, a token without any of them may call nothing. */
  scopes?: { read: string; write: string; admin: string };
}

/** Names, patterns with `*`, and `tag:` patterns. `resources` covers templates too. */
export interface Patterns {
  tools?: string[];
  prompts?: string[];
  resources?: string[];
  events?: string[];
}

/** What a role grants, and what it rules out for whoever has it. */
export interface RoleConfig extends Patterns {
  /** Grants only those of `tools` that the upstream marks read-only. */
  readOnly?: boolean;
  /** A plain list holds for every kind of item. */
  deny?: string[] | Patterns;
  /** JSON Schema by tool name or pattern, added to the tool's own. */
  arguments?: Record<string, Record<string, unknown>>;
}

/** Bounds on what the gateway holds and how long it waits. */
export interface GatewayLimits {
  /** How long the upstream may stay silent on a request. Default 60. */
  timeoutSeconds?: number;
  /** How long a learnt list may let requests through. Default 5. */
  listSeconds?: number;
  /** How long an unused child, or anything else held for a caller, is kept. Default 300. */
  idleSeconds?: number;
  /** How many sessions and credentials have learnt lists at once. Default 2,000. */
  connections?: number;
  /** How many children run at once. Default 64. */
  children?: number;
  /** How many of them serve one caller. Default 16. */
  childrenPerCaller?: number;
}

/** What `gateway.yaml` holds. */
export interface GatewayConfig {
  version?: 1;
  /** `HOST:PORT`, or a port on loopback. */
  listen?: string;
  /** Where clients reach the gateway, if not at `listen`, such as `https://mcp.example.com`. */
  origin?: string;
  allowedHosts?: string[];
  allowedOrigins?: string[];
  upstream: UpstreamConfig;
  callers?: Record<string, CallerConfig>;
  jwt?: JwtConfig;
  roles?: Record<string, RoleConfig>;
  /** Hidden from everyone. A plain list holds for every kind of item. */
  deny?: string[] | Patterns;
  /** Tools that run only on a second call, with the token from the first. */
  confirm?: string[];
  /** Methods beyond the protocol's own that pass unfiltered. */
  methods?: string[];
  /** Default `conceal`. */
  disclosure?: 'conceal' | 'explain';
  /** Adds the `get-site-info` tool, which gives the withheld counts. */
  siteInfo?: boolean;
  /** A file that gets a line of JSON for each decision. */
  audit?: string;
  /** A `redis://` URL, for gateways that share their state. */
  store?: string;
  /** Names this gateway in a store that others use too. Default `gateway`. */
  id?: string;
  limits?: GatewayLimits;
}
