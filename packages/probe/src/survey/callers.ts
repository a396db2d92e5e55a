import { isDeepStrictEqual } from 'node:util';
import { complaint, isGated, needsLogin, succeeded, unimplemented } from '../judge/answer.js';
import type { JsonObject } from '../model/json.js';
import { type Plan, type Principal, SetupError } from '../model/plan.js';
import { endpointOf } from '../wire/connection.js';
import { type Login, login, negotiate, whyNotAdmitted } from '../wire/login.js';
import { STATELESS } from '../wire/message.js';
import type { Traffic } from '../wire/traffic.js';
import { emptyListing, listRequest, walk } from './listing.js';
import { type Caller, KINDS, type Kind, type Listing, SURFACE_OF } from './model.js';

/** The server is there but would not let the run begin, so every check is inconclusive. */
export class Throttled extends Error {}

function cannotLogIn(principal: Principal, cause: string): SetupError {
  const where = 'url' in principal.endpoint ? ` at ${endpointOf(principal)}` : '';
  return new SetupError(`principal "${principal.name}" cannot log in${where}: ${cause}`);
}

/** One who is refused in the stateless era is asked for these only once the server is known to speak it. */
const ASKED_LATER: readonly Kind[] = ['prompt', 'resource', 'template'];

const LOGIN_WAITS_MS = [100, 400, 1600];

/** Whether a refused handshake may be trouble: a crash, an answer cut short, or a rate limit in a good response. */
const mayPass = ({ hello: { status, headers } }: Login): boolean =>
  status === 500 || (status === 200 && !/html/i.test(headers?.['content-type'] ?? ''));

/** Whether an era was declined in any but the usual ways, as it would be by a gateway in trouble. */
const oddlyDeclined = ({ admitted, hello }: Login): boolean =>
  !admitted && hello.status !== undefined && hello.status !== 400 && !unimplemented(hello);

/** A login for each era that the server speaks to this principal. An anonymous caller's may be refusals. */
async function logins(
  traffic: Traffic,
  principal: Principal,
  waits = LOGIN_WAITS_MS,
): Promise<{ kept: Login[]; declined?: Login }> {
  const older = await negotiate(traffic, principal);
  const { fault, failure } = older.hello;
  if (fault === 'throttled') throw new Throttled(failure);
  if (fault === 'timeout' || fault === 'unreachable') throw cannotLogIn(principal, whyNotAdmitted(older));
  if (older.connection.transport === 'sse' && older.admitted) return { kept: [older] };

  const newer = await login(traffic, principal, STATELESS);
  if (newer.hello.fault === 'throttled') throw new Throttled(newer.hello.failure);
  const admitted = [older, newer].filter((attempt) => attempt.admitted);
  const [wait = Number.POSITIVE_INFINITY, ...later] = waits;
  // Some servers crash on every caller without credentials, so such a caller tries only twice.
  const doubtful = principal.anonymous
    ? waits === LOGIN_WAITS_MS && [older, newer].some(({ hello }) => hello.status === 500)
    : admitted.length === 0 && mayPass(older);
  if (doubtful && wait <= traffic.limits.retryMs) {
    await Promise.all([older, newer].map(({ connection }) => connection.close()));
    traffic.holdOff(wait);
    return logins(traffic, principal, later);
  }
  if (principal.anonymous) return { kept: [older, newer] };
  if (admitted.length === 0) throw cannotLogIn(principal, whyNotAdmitted(needsLogin(newer.hello) ? newer : older));
  for (const attempt of [older, newer].filter((other) => !other.admitted)) {
    const { status = 0, fault, protocol, transport } = attempt.hello;
    if (transport !== 'stdio' && (status > 501 || fault === 'timeout')) {
      traffic.troubles.add(`cannot tell whether the server speaks ${protocol}: ${whyNotAdmitted(attempt)}`);
    }
    await attempt.connection.close();
  }
  return { kept: admitted, declined: [older, newer].find(oddlyDeclined) };
}

/** An error that is taken for "log in first" must still come once others have been served, or it was trouble. */
async function confirmRefusedLists(stranger: Caller, { abilities }: Plan): Promise<void> {
  for (const kind of KINDS.filter((it) => stranger.capabilities[SURFACE_OF[it]] !== undefined)) {
    const listing = stranger.lists[kind];
    const reply = listing.pages[0]?.reply;
    if (!reply || succeeded(reply) || needsLogin(reply) || isGated(reply) || unimplemented(reply)) continue;
    const request = listRequest(kind, abilities);
    if (succeeded(await stranger.connection.send(request)))
      listing.problem = `${request.method} failed at first: ${complaint(reply)}`;
  }
}

/** Logs every principal in, in each era, and reads their lists. */
export async function gatherCallers(
  traffic: Traffic,
  plan: Plan,
  guard: (login: Login) => Login,
  callNothing: boolean,
): Promise<Caller[]> {
  const definitions = new Map<string, JsonObject>();
  const interning =
    (kind: Kind) =>
    (name: string, definition: JsonObject): JsonObject => {
      const known = definitions.get(`${kind} ${name}`);
      if (!known) definitions.set(`${kind} ${name}`, definition);
      return known && isDeepStrictEqual(known, definition) ? known : definition;
    };

  async function callerFor(principal: Principal, unguarded: Login): Promise<Caller> {
    const attempt = guard(unguarded);
    const { connection, admitted } = attempt;
    if (admitted) connection.makeVital();
    const lists = {} as Record<Kind, Listing>;
    for (const kind of KINDS) {
      const absent = kind === 'ability' && (callNothing || !lists.tool.items.has(plan.abilities.discover));
      const later = !admitted && connection.protocol === STATELESS && ASKED_LATER.includes(kind);
      lists[kind] = absent || later ? emptyListing() : await walk(attempt, kind, plan.abilities, interning(kind));
    }
    // Without the tools, nothing shows whether there is one that lists abilities.
    if (!callNothing && !lists.tool.items.has(plan.abilities.discover)) lists.ability.problem = lists.tool.problem;
    // Some servers take any token at the handshake and look at it only afterwards.
    const replies = KINDS.flatMap((kind) => lists[kind].pages.map((page) => page.reply));
    const rejection = replies.find((reply) => reply.status === 401 || reply.status === 403);
    if (!principal.anonymous && rejection && !replies.some(succeeded)) {
      throw cannotLogIn(principal, whyNotAdmitted({ ...attempt, hello: rejection }));
    }
    const { protocol } = connection;
    const stateless = protocol === STATELESS;
    return { ...attempt, principal, name: principal.name, protocol, stateless, endpoint: endpointOf(principal), lists };
  }

  async function callersOf(principal: Principal): Promise<Caller[]> {
    const callers: Caller[] = [];
    const { kept, declined } = await logins(traffic, principal);
    for (const attempt of kept) callers.push(await callerFor(principal, attempt));
    // Trouble can look like a refused handshake. The lists have just been served, so now it would not.
    if (declined) {
      const again = await login(traffic, principal, declined.connection.protocol);
      if (again.admitted) callers.push(await callerFor(principal, again));
      else await again.connection.close();
    }
    return callers;
  }

  // One at a time and the anonymous caller first, so that no list is coloured by a caller who came before.
  const strangers: Caller[] = [];
  let unreachable: SetupError | undefined;
  for (const principal of plan.principals.filter(({ anonymous }) => anonymous)) {
    // An unreachable server is better reported under a named principal.
    const found = await callersOf(principal).catch((error: unknown) => {
      if (error instanceof SetupError && plan.principals.length > 1 && principal.added) {
        unreachable = error;
        return [];
      }
      throw error;
    });
    strangers.push(...found);
  }
  const named: Caller[] = [];
  for (const principal of plan.principals.filter(({ anonymous }) => !anonymous)) {
    named.push(...(await callersOf(principal)));
  }
  if (unreachable && !/ECONNREFUSED/.test(unreachable.message)) throw unreachable;
  for (const stranger of strangers.filter(({ admitted }) => admitted)) await confirmRefusedLists(stranger, plan);

  const spoken = strangers.filter((stranger) => {
    const peer = named.find((other) => other.endpoint === stranger.endpoint && other.stateless === stranger.stateless);
    if (peer && !stranger.admitted) stranger.protocol = stranger.connection.protocol = peer.protocol;
    return stranger.admitted || peer;
  });
  for (const stranger of spoken.filter(({ admitted, stateless }) => stateless && !admitted)) {
    for (const kind of ASKED_LATER) stranger.lists[kind] = await walk(stranger, kind, plan.abilities, interning(kind));
  }
  return [...named, ...spoken];
}
