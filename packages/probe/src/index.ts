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
export type { Progress } from './run/runner.js';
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

export { searchRequest } from './collect/catalogues.js';
export { as } from './collect/part.js';
export { type Ownership, suggestOwnership, tenancy } from './collect/tenancy/index.js';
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
export { alike, differences, masking, outline, type Shape, shapeOf } from './judge/compare.js';
export { inputSchemaOf, isDistinctive, showsContent, wordsOf } from './judge/disclosure.js';
export { toolEntries } from './judge/entries.js';
export { judgeUse } from './judge/resemblance.js';
export { wordingOf } from './judge/trouble.js';
export { validArguments } from './make/arguments.js';
export { decoysFor } from './make/decoy.js';
export { propertiesOf } from './make/schema.js';
export type { Slot } from './make/slots.js';
export { coveredBy, expand, variablesOf } from './make/template.js';
export { groupBy, remember } from './model/collections.js';
export { dig, elements, embedded, isObject, members, strings } from './model/json.js';
export { literal, matcher, selects } from './model/patterns.js';
export { sample, seeded } from './model/random.js';
export { type RunOptions, runChecks, type Surveyed, surveyOnly } from './run/runner.js';
export { furtherTools, withTools } from './survey/further-tools.js';
export { declaredHidden } from './survey/hidden.js';
export { activates, type Hints, hintsOf } from './survey/hints.js';
export { entriesOf, listRequest, walk } from './survey/listing.js';
export { KINDS, SURFACE_OF } from './survey/model.js';
export { acceptedUntried, isAbilityTool } from './survey/safety.js';
export { harmlessResponses } from './wire/guise.js';
export { CLIENT, STATELESS } from './wire/message.js';
export { overNetwork } from './wire/network.js';
export { treeKiller } from './wire/process-tree.js';
export { isLoopback } from './wire/proxy.js';
export { taskIdIn, taskRequest } from './wire/tasks.js';
