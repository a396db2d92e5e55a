import type { GatewayLimits } from '../config/types.js';
import type { Network } from './network.js';
import type { Pool } from './pool.js';
import type { Route } from './route.js';
import type { Json } from './transport.js';

/** What it takes to go on with a session, here or on another gateway. It is kept with the caller's own session. */
export type Handshake = {
  /** Names the connection. */
  key: string;
  /** The parameters of `initialize`, and the capabilities that it gave, as JSON. */
  hello: string;
  capabilities: string;
  version: string;
  session?: string;
  logLevel?: string;
};

/** What all connections share. */
export interface Surroundings {
  network: Network;
  pool: Pool;
  limits: Required<GatewayLimits>;
  /** Other gateways serve the same sessions. */
  replicated: boolean;
}

/** What a connection starts from. */
export interface Opening {
  route: Route;
  owner: string;
  handshake?: Handshake;
  /** Of a client that has no session. */
  version?: string;
  /** Under protocol 2026-07-28: the `_meta` of the gateway's own requests. */
  meta?: Json;
}
