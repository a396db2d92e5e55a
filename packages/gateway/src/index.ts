/**
 * A gateway in front of an MCP server in any language: the adapter's filter, for another process.
 *
 * @module
 */
export { ConfigError } from './config/problems.js';
export type * from './config/types.js';
export { createGateway, type Gateway, type GatewayOptions } from './gateway.js';
