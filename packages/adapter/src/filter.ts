/**
 * The filter, and the transports and state that go with it, for mounting in front of a server of any kind. The gateway
 * is built on it. It imports no SDK.
 *
 * @module
 */
export { type Awaitable, within } from './deadline.js';
export { type Audience, createAudience, isHarmless, LIST_CHANGES } from './filter/audience.js';
export type { Audit, AuditEvent, Decision } from './filter/audit.js';
export type { Caller } from './filter/caller.js';
export { type Catalog, type Describe, type Entry, entryOf, listedCatalog } from './filter/catalog.js';
export { createFilter, type Filter, type FilterOptions, type Visitor } from './filter/filter.js';
export { findMistake } from './filter/mistakes.js';
export type { Target } from './filter/names.js';
export type { Admission } from './filter/request.js';
export type { Visit } from './filter/visit.js';
export type { Item } from './policy/item.js';
export { compilePatterns } from './policy/patterns.js';
export type { Policy, Rule } from './policy/policy.js';
export { Refusal, RpcError } from './protocol/errors.js';
export { isModern, type Json, type Kind, LISTS, METHODS, type Message, NOTIFICATIONS } from './protocol/methods.js';
