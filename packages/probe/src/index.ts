// What a check is written with, and the types that its context and its results are made of.

export type { Attempt, Trial } from './collect/attempt.js';
export { type Check, type CheckContext, defineCheck } from './collect/check.js';
export type { Contrast } from './collect/contrast.js';
export { type Evidence, type Part, part } from './collect/part.js';
export type { Survey } from './collect/survey.js';
export { tryAll } from './collect/trial.js';
export { succeeded } from './judge/answer.js';
export type { Outcome, Verdict } from './judge/verdict.js';
export { requests } from './make/requests.js';
export type { ConfirmationTarget, FilterCall, Held, HolderReadings, Hooks } from './model/hooks.js';
export type { JsonObject } from './model/json.js';
export type { Observation, Prize } from './model/observation.js';
export {
  type AbilityTools,
  type CallLevel,
  type Confirmation,
  type Counts,
  type Disclosure,
  type FetchHandler,
  type HttpEndpoint,
  type IdentityClaims,
  type Limits,
  type LockedItem,
  type Plan,
  type Principal,
  type RefusedCall,
  type Selection,
  SetupError,
  type StdioEndpoint,
  type Surface,
  type Tls,
} from './model/plan.js';
export type { CheckResult, Coverage, Doubt, Exchange, Finding, MatrixRow, Severity, Status } from './model/result.js';
export type { Writers } from './run/coverage.js';
export type { Progress } from './run/options.js';
export type { Catalogue } from './survey/items.js';
export type { Caller, Item, Kind, Listing, Page, Target } from './survey/model.js';
export type { Permit } from './survey/safety.js';
export type { Usage } from './survey/usage.js';
export type { Fault } from './wire/channel.js';
export type { Connection } from './wire/connection.js';
export type { Guise } from './wire/guise.js';
export type { Login } from './wire/login.js';
export type { McpRequest } from './wire/message.js';
export type { Reply, Send, SendOptions } from './wire/reply.js';

// What only the built-in suites and the command use. They are released together with this package.

/** @internal */
export { searchRequest } from './collect/catalogues.js';
/** @internal */
export { as } from './collect/part.js';
/** @internal */
export { type Ownership, suggestOwnership, tenancy } from './collect/tenancy/index.js';
/** @internal */
export {
  codesOf,
  complaint,
  delivers,
  FROZEN_CODE,
  isChallenge,
  isGated,
  needsLogin,
  opening,
  payloadsOf,
  refused,
  textOf,
  unimplemented,
} from './judge/answer.js';
/** @internal */
export { alike, differences, masking, outline, type Shape, shapeOf } from './judge/compare.js';
/** @internal */
export { inputSchemaOf, isDistinctive, showsContent, wordsOf } from './judge/disclosure.js';
/** @internal */
export { toolEntries } from './judge/entries.js';
/** @internal */
export { judgeUse } from './judge/resemblance.js';
/** @internal */
export { wordingOf } from './judge/trouble.js';
/** @internal */
export { validArguments } from './make/arguments.js';
/** @internal */
export { decoysFor } from './make/decoy.js';
/** @internal */
export { propertiesOf } from './make/schema.js';
/** @internal */
export type { Slot } from './make/slots.js';
/** @internal */
export { coveredBy, expand, variablesOf } from './make/template.js';
/** @internal */
export { groupBy, remember } from './model/collections.js';
/** @internal */
export { dig, elements, embedded, isObject, members, strings } from './model/json.js';
/** @internal */
export { literal, matcher, selects } from './model/patterns.js';
/** @internal */
export { sample, seeded } from './model/random.js';
/** @internal */
export type { RunOptions } from './run/options.js';
/** @internal */
export { runChecks } from './run/runner.js';
/** @internal */
export { type Surveyed, surveyOnly } from './run/survey-only.js';
/** @internal */
export { furtherTools, withTools } from './survey/further-tools.js';
/** @internal */
export { declaredHidden } from './survey/hidden.js';
/** @internal */
export { activates, type Hints, hintsOf } from './survey/hints.js';
/** @internal */
export { entriesOf, listRequest, walk } from './survey/listing.js';
/** @internal */
export { KINDS, SURFACE_OF } from './survey/model.js';
/** @internal */
export { acceptedUntried, isAbilityTool } from './survey/safety.js';
/** @internal */
export { harmlessResponses } from './wire/guise.js';
/** @internal */
export { CLIENT, STATELESS } from './wire/message.js';
/** @internal */
export { overNetwork } from './wire/network.js';
/** @internal */
export { treeKiller } from './wire/process-tree.js';
/** @internal */
export { isLoopback } from './wire/proxy.js';
/** @internal */
export { taskIdIn, taskRequest } from './wire/tasks.js';
