import type { Caller, Entry, Filter, Link } from '@mcp-exposure/adapter/filter';
import type { Callers } from '../callers/callers.js';
import type { GatewayConfig } from '../config/types.js';
import type { Rules } from '../policy/rules.js';
import type { Connection } from '../upstream/connection.js';
import type { Connections } from '../upstream/connections.js';
import type { Handshake } from '../upstream/opening.js';
import type { Json } from '../upstream/transport.js';
import type { Activity } from './activity.js';

/** What one reading of the config comes to. */
export interface Deployment {
  config: GatewayConfig;
  callers: Callers;
  rules: Rules;
  /** What the upstream listed to the gateway itself, as a client that can do everything. */
  surveyed: Entry[];
}

/** The inside of a gateway. */
export interface Relay {
  filter: Filter;
  connections: Connections;
  activity: Activity;
  current(): Deployment;
  /** The rules that came with the policy by which this request is decided, even if the file has been read since. */
  rulesOf(caller: Caller): Rules;
}

/** A connection, with the key that it is kept under. */
export interface Line {
  key: string;
  connection: Connection;
  /** Of protocol 2026-07-28. */
  envelope?: Json;
}

/**
 * A session has a connection of its own, and so has each caller of a child. Callers without a session whom an HTTP
 * upstream cannot tell apart share one: it holds only their lists.
 */
export function connect({ connections, current }: Relay, link: Link, envelope?: Json, opening?: string): Line {
  const { principal, headers, session } = link;
  const route = current().callers.routeFor(principal, headers);
  const handshake = opening ? undefined : (session?.extra as Handshake | undefined);
  const version = envelope || opening ? undefined : (headers?.get('mcp-protocol-version') ?? undefined);
  const key = opening ?? handshake?.key ?? `${envelope ? 'modern' : version} ${route.url ? route.key : principal.id}`;
  const connection = connections.get(key, { route, owner: principal.id, handshake, version, meta: envelope });
  connection.session = session;
  return { key, connection, envelope };
}
