import type { Awaitable } from '../deadline.js';
import { normalUri, sameButForEncoding } from '../policy/uri.js';
import { methodNotFound, paused, Refusal, RpcError } from '../protocol/errors.js';
import { isModern, type Json, METHODS, type Message } from '../protocol/methods.js';
import type { Limits } from '../state/limits.js';
import { tooManySubscriptions } from '../state/streams.js';
import { ANSWERS } from './answers.js';
import type { Decision } from './audit.js';
import type { Caller } from './caller.js';
import type { Entry } from './catalog.js';
import { scopeNeeded } from './gates.js';
import { assertHandles, keepHandles } from './handles.js';
import { type ListOptions, listPage } from './lists.js';
import { levelRefusal, notFound, type Target, targetOf } from './names.js';
import { callSiteInfo, SITE_INFO } from './site-info.js';
import { type Lookup, lookUpUris } from './uris.js';

/** What the filter found out about a request that it lets through. */
export interface Admission extends Pick<Lookup, 'entry' | 'variables'> {
  caller: Caller;
  /** For the audit log. A `Refusal` that `next` throws is noted by itself. */
  decision: Decision;
}

/** The server behind the filter, as one caller's request reaches it. */
export interface Behind {
  /** Gives the server's result, or rejects with its error. A request without an id is the filter's own. */
  next(request: Message, admission: Admission): Promise<object>;
  /** The server's way of saying that it has no such thing. Hidden and missing both get it. Nothing means the usual. */
  missing?(request: Message, target: Target): Awaitable<object | undefined>;
  /** Hears the scope that the caller lacks, where that alone refuses a tool which is not concealed. */
  challenge?(scope: string): void;
}

/** One request on its way through the filter. */
export interface Passage extends Behind, ListOptions {
  caller: Caller;
  decision: Decision;
  bindsState: boolean;
  limits: Limits;
  lookUp(target: Target): Promise<Lookup>;
  /** Notes a decision besides the request's own. */
  note(decision: Decision): void;
}

/** Takes a request through the steps that the table of methods gives it. */
export async function pass(request: Message, passage: Passage): Promise<Json> {
  const { caller, decision, bindsState } = passage;
  const method =
    METHODS.get(request.method) ?? (caller.policy.passesMethod(request.method) ? { runs: true } : undefined);
  if (!method) {
    decision.reason = 'unknown_method';
    throw methodNotFound();
  }
  let params = request.params ?? {};
  const target = await noting(decision, 'invalid_params', () => targetOf(method, params));
  Object.assign(decision, target);
  if (method.runs && caller.settings.paused) throw paused();
  await noting(decision, 'foreign_handle', () => assertHandles(caller, target, params, bindsState));
  if (method.lists) return listPage(caller, method.lists, params.cursor, passage);

  const found = target ? await passage.lookUp(target) : {};
  // No list has directories, so whether one exists is for its answer to say.
  if (target && (found.withheld || (!found.entry && target.kind !== 'directory'))) {
    return refuse(request, target, found, passage);
  }
  const { entry, variables } = found;
  if (entry?.listed === SITE_INFO.listed) return completed(request, await callSiteInfo(caller));
  if (method.names === 'resources') params = await withoutHiddenSubscriptions(params, passage);
  if (target?.kind === 'resource' && entry) params = asJudged(params, target.name, entry, caller);

  const admission = { caller, decision, entry, variables };
  const ask = (given = params): Promise<Json> =>
    passage.next(given === request.params ? request : { ...request, params: given }, admission) as Promise<Json>;
  const result = await (method.reveals
    ? ANSWERS[method.reveals]({ caller, params, entry, ask, waitMs: passage.limits.waitMs })
    : ask());
  if (!result) return refuse(request, target as Target, {}, passage);
  if (target && method.reveals === 'content') await keepHandles(caller, target, result, bindsState);
  return result;
}

async function noting<T>(decision: Decision, reason: string, check: () => Awaitable<T>): Promise<T> {
  try {
    return await check();
  } catch (error) {
    if (error instanceof RpcError) decision.reason = reason;
    throw error;
  }
}

/** The true reason why a name is not served. */
export function reasonOf({ withheld }: Lookup, caller: Caller): Decision {
  // Making an error takes long enough to be timed from outside, so a missing name gets one too.
  const refusal = withheld?.gate?.refusal(withheld.item, caller) ?? new Refusal('not_found', 'There is no such item.');
  return { reason: refusal.code, gate: withheld?.gate?.name };
}

/** Hidden and missing names leave by this one path, and the server hears of neither. */
async function refuse(request: Message, target: Target, found: Lookup, passage: Passage): Promise<Json> {
  const { caller, decision } = passage;
  const { item, gate } = found.withheld ?? {};
  const explained = item && gate && target.kind === 'tool' && !caller.policy.conceals;
  if (!explained) await levelRefusal(caller, target, found);
  Object.assign(decision, reasonOf(found, caller));
  if (explained) {
    const scope = scopeNeeded(gate, item, caller);
    if (scope) passage.challenge?.(scope);
    throw gate.refusal(item, caller);
  }
  const answer = (await passage.missing?.(request, target)) ?? (request.method === 'resources/unsubscribe' && {});
  if (answer) return completed(request, answer as Json);
  throw notFound(target, isModern(request));
}

/** Protocol 2026-07-28 has every result say its type. */
export function completed(request: Message, result: Json): Json {
  return isModern(request) ? { resultType: 'complete', ...result } : result;
}

/** A server that resolves URIs in some way of its own is given the one that was judged. */
function asJudged(params: Json, asked: string, { item }: Entry, { catalog }: Caller): Json {
  const uri = item.kind === 'resource' ? (item.alias ?? item.name) : normalUri(asked);
  return catalog.registered || sameButForEncoding(uri, asked) ? params : { ...params, uri };
}

async function withoutHiddenSubscriptions(params: Json, { caller, note, limits }: Passage): Promise<Json> {
  const notifications: Json = Object(params.notifications);
  if (notifications.resourceSubscriptions === undefined) return params;
  const asked = [...new Set([notifications.resourceSubscriptions].flat().map(String))];
  if (asked.length > limits.subscriptions) throw tooManySubscriptions(limits.subscriptions);

  const lookups = await lookUpUris(caller, asked);
  if (lookups.some(({ entry }) => !entry)) await levelRefusal(caller, { kind: 'resource', name: '' }, {});
  const resourceSubscriptions = asked.filter((name, index) => {
    const found = lookups[index] as Lookup;
    note({ kind: 'resource', name, ...(!found.entry && reasonOf(found, caller)) });
    return found.entry;
  });
  return { ...params, notifications: { ...notifications, resourceSubscriptions } };
}
