/**
 * Registers abilities, prompts and resources, and decides who may see and call them. Serve the result with
 * `@mcp-exposure/adapter/sdk2` or `@mcp-exposure/adapter/sdk1`.
 *
 * @module
 */
export type { Awaitable } from './deadline.js';
export { currentServer } from './holder.js';
export type { Log, LogEntry } from './log.js';
export {
  cacheExposure,
  type ExposureCacheOptions,
  type ExposureContext,
  type ExposureFilter,
  type ExposurePath,
} from './policy/exposure.js';
export type { Policy } from './policy/policy.js';
export type { ClientHint, Principal } from './policy/principal.js';
export type { Tier } from './policy/tiers.js';
export type { Item, Visibility, VisibilityContext, VisibilityFunction } from './policy/visibility.js';
export { ABILITY_NOT_PUBLIC_MCP, Refusal } from './refusal.js';
export { type Content, type ContentBlock, content, type ResourceContents } from './registry/content.js';
export type * from './registry/definitions.js';
export { createRegistry, type Registrar, type Registry } from './registry/registry.js';
export type * from './registry/schema-types.js';
export type * from './serve/context.js';
export { defineServer, type Limits, type Server, type ServerOptions } from './server.js';
export { type MemoryStoreOptions, memoryStore } from './state/memory.js';
export type { Controls, Settings } from './state/settings.js';
export type { Fields, Store, Table } from './state/store.js';
export type { RequestHead } from './transport/channel.js';
export type { HttpHandler, HttpOptions } from './transport/http.js';
export type { OAuthOptions } from './transport/oauth.js';
export type { OriginOptions } from './transport/origins.js';
export type { StdioOptions } from './transport/stdio.js';
