/**
 * The filter, and the transports and state that go with it, for the gateway, which is released together with this
 * package. It imports no SDK.
 *
 * @internal
 * @module
 */
export { within } from './deadline.js';
export { type ArgumentRule, compileArgumentRule, narrowedSchema } from './filter/argument-rules.js';
export { assertArguments, schemaOfPrompt } from './filter/arguments.js';
export { type Audience, createAudience, LIST_CHANGES } from './filter/audience.js';
export type { Audit, AuditEvent, Decision } from './filter/audit.js';
export type { Caller } from './filter/caller.js';
export { type Catalog, type Describe, type Entry, listedCatalog } from './filter/catalog.js';
export { confirm, propose } from './filter/confirmation.js';
export { createFilter, type Filter, type FilterOptions, type Visitor } from './filter/filter.js';
export { ownsTask } from './filter/handles.js';
export { type Censor, censorFor } from './filter/mentions.js';
export { findMistake } from './filter/mistakes.js';
export { notFound, type Target } from './filter/names.js';
export type { Admission } from './filter/request.js';
export type { Visit } from './filter/visit.js';
export { serveOverHttp } from './http/handler.js';
export type { Log } from './log.js';
export { logToStderr } from './log.js';
export type { Item } from './policy/item.js';
export { compilePatterns } from './policy/patterns.js';
export type { Policy, Rule } from './policy/policy.js';
export type { Principal } from './policy/principal.js';
export { DEFAULT_SCOPES } from './policy/tiers.js';
export { spellingsOf } from './policy/uri.js';
export { admitPreview, admitToken, CONFIRM_TOKEN } from './protocol/advertise.js';
export {
  HEADER_MISMATCH,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  internalError,
  METHOD_NOT_FOUND,
  Refusal,
  RpcError,
  toRpcError,
  UNSUPPORTED_VERSION,
  Unavailable,
} from './protocol/errors.js';
export { parseExactly, stringifyExactly } from './protocol/integers.js';
export {
  assertLegacyVersion,
  assertTame,
  errorResponse,
  MAX_MESSAGE_BYTES,
  type RpcRequest,
} from './protocol/message.js';
export { type Json, type Kind, LISTS, METHODS, type Message, NOTIFICATIONS } from './protocol/methods.js';
export { assertMirroredArguments, assertStandardHeaders, mirroredArguments } from './protocol/mirrored.js';
export { prepared } from './protocol/serialize.js';
export { stateDirectory } from './state/directory.js';
export { diskStore } from './state/disk.js';
export { fingerprint } from './state/fingerprint.js';
export { CANCELLED, type Link, type Service, StatusError } from './state/service.js';
export type { Session } from './state/sessions.js';
export { readLines } from './stdio/lines.js';
export { serveOverStdio } from './stdio/serve.js';
