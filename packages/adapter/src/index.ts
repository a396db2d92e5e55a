/**
 * Registers abilities, prompts and resources, and decides who may see and call them. Serve the result with
 * `@mcp-exposure/adapter/sdk2` or `@mcp-exposure/adapter/sdk1`.
 *
 * @module
 */
export type { Awaitable } from './deadline.js';
export type { Audit, AuditEvent } from './filter/audit.js';
export type { GateName } from './filter/gates.js';
export type { RequestHead } from './http/channel.js';
export type { HttpHandler } from './http/handler.js';
export type { OAuthOptions } from './http/oauth.js';
export type { OriginOptions } from './http/origins.js';
export type { Log, LogEntry } from './log.js';
export type { Item } from './policy/item.js';
export type { Policy } from './policy/policy.js';
export type { ClientHint, Principal } from './policy/principal.js';
export type { Tier } from './policy/tiers.js';
export type { ListVisibilityFunction, Visibility, VisibilityContext, VisibilityFunction } from './policy/visibility.js';
export { ABILITY_NOT_PUBLIC_MCP, Refusal, Unavailable } from './protocol/errors.js';
export type { LogLevel } from './protocol/peer.js';
export type * from './protocol/schema-types.js';
export type * from './server/context.js';
export { defineServer } from './server/define.js';
export {
  cacheExposure,
  type ExposureCacheOptions,
  type ExposureContext,
  type ExposureFilter,
  type ExposurePath,
} from './server/exposure.js';
export { currentServer } from './server/holder.js';
export type { ServerOptions } from './server/options.js';
export {
  type Content,
  type ContentBlock,
  content,
  type ErrorResult,
  type ResourceContents,
} from './server/registry/content.js';
export type * from './server/registry/definitions.js';
export { createRegistry, type Registrar, type Registry } from './server/registry/registry.js';
export type { Server } from './server/server.js';
export type { HttpOptions } from './server/service.js';
export { type DiskStoreOptions, diskStore } from './state/disk.js';
export type { Limits, Quota } from './state/limits.js';
export { type MemoryStoreOptions, memoryStore } from './state/memory.js';
export type { Controls, Settings, SiteControls } from './state/settings.js';
export type { Changes, Fields, Store, Table } from './state/store.js';
export type { StdioOptions } from './stdio/serve.js';
