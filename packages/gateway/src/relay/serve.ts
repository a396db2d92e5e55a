import { randomUUID } from 'node:crypto';
import {
  type Admission,
  type Caller,
  type Censor,
  censorFor,
  type Kind,
  LISTS,
  type Link,
  METHOD_NOT_FOUND,
  METHODS,
  RpcError,
  type RpcRequest,
  StatusError,
  UNSUPPORTED_VERSION,
  type Visit,
} from '@mcp-exposure/adapter/filter';
import { UpstreamFailure } from '../upstream/failures.js';
import type { Json, Message } from '../upstream/transport.js';
import { viewOf } from '../upstream/view.js';
import { type Reword, rewordError, rewordResult, tellsOfFailure } from '../upstream/wording.js';
import { isOfOtherEra } from './classify.js';
import { connect, type Line, type Relay } from './context.js';
import { forward } from './forward.js';
import { envelopeOf, outgoing } from './outgoing.js';

/** The lists that decide a name of each sort. */
const DECIDED_BY: Record<string, Kind[] | undefined> = {
  tool: ['tool'],
  prompt: ['prompt'],
  resource: ['resource', 'template'],
};

/** Takes one request through the filter, and to the upstream if the filter lets it. */
export async function serve(relay: Relay, request: RpcRequest, modern: boolean, link: Link): Promise<Json> {
  const { method, params } = request;
  if (isOfOtherEra(method, modern)) throw new RpcError(METHOD_NOT_FOUND, 'Method not found');
  const envelope = modern ? envelopeOf(params?._meta, relay.current().config.upstream.forward?.meta) : undefined;
  const line = connect(relay, link, envelope, method === 'initialize' ? randomUUID() : undefined);
  try {
    return await decide(relay, link, line, request);
  } catch (error) {
    const status = error instanceof UpstreamFailure ? error.status : 0;
    const unspoken = method === 'server/discover' && error instanceof RpcError && status < 401;
    // Nothing that was learnt with a credential outlives the upstream's refusal of it.
    if (status === 401) line.connection.lists.forget();
    if (
      method === 'initialize' ||
      (status === 404 && link.headers) ||
      ((unspoken || status === 401) && !line.connection.busy())
    ) {
      await relay.connections.drop(line.key, method === 'initialize');
    }
    // On a 400 a client falls back to the handshake, or to a version that the error names.
    const refusesVersion = error instanceof RpcError && (unspoken || error.code === UNSUPPORTED_VERSION);
    throw refusesVersion
      ? Object.assign(new StatusError(error.code, error.message, error.data), { status: 400 })
      : error;
  }
}

async function decide(relay: Relay, link: Link, line: Line, request: RpcRequest): Promise<Json> {
  const { connection, envelope } = line;
  const { lists, names = '', reveals } = METHODS.get(request.method) ?? {};
  const view = viewOf(connection.lists, envelope);
  const greeting = reveals === 'instructions' ? await greet(relay, link, line, request) : undefined;
  // A list is always asked for anew. What fails here has not been decided, and is not recorded as if it had.
  await (lists ? view.load(lists, true) : Promise.all((DECIDED_BY[names] ?? []).map((kind) => view.load(kind))));

  let sent = greeting !== undefined;
  const censorOf = (caller: Caller): Promise<Censor> | undefined => {
    const rules = relay.rulesOf(caller);
    return rules.hides || caller.settings.off.length > 0
      ? censorFor(caller, rules.rightsOf(link.principal).key, relay.current().surveyed)
      : undefined;
  };

  /** A server that lists all to the gateway suggests it all in its errors and logs. */
  async function censored(passed: Message, admission: Admission): Promise<Json> {
    let asked: string | undefined;
    const rewording = async (): Promise<Reword> => {
      const censor = await censorOf(admission.caller);
      asked ??= JSON.stringify(request.params);
      return (text) => censor?.text(text, asked) ?? text;
    };
    try {
      const result = await forward(relay, link, line, passed, admission, { onSend: () => (sent = true), rewording });
      return tellsOfFailure(result) ? rewordResult(result, await rewording()) : result;
    } catch (error) {
      if (error instanceof UpstreamFailure) {
        error.audited = true;
        if (error.status < 500) admission.decision.reason = error.reason;
      }
      const fromUpstream = error instanceof RpcError && (!(error instanceof StatusError) || error.status === 400);
      throw fromUpstream ? Object.assign(error, rewordError(error, await rewording())) : error;
    }
  }

  async function attempt(): Promise<Json> {
    const visit: Visit = relay.filter.visit({
      principal: link.principal,
      catalog: view.catalog,
      challenge: link.challenge,
      next: async (passed, admission) =>
        greeting ? introduced(greeting, await censorOf(admission.caller)) : censored(passed, admission),
    });
    const result = await visit.handle(request);
    const censor = lists && (await censorOf(await visit.caller()));
    if (!censor) return result;
    const { member } = LISTS[lists];
    return { ...result, [member]: (result[member] as object[]).map(censor.listed) };
  }

  const answer = attempt();
  if (!connection.route.passesCredential) return answer;
  // Only the upstream knows whether the credential still holds, so no answer comes from memory alone.
  await answer.catch(() => undefined);
  return !sent && (await view.verify()) ? attempt() : answer;
}

/** Before the filter sees it, since the filter may want the lists, and those need the handshake. */
async function greet(
  relay: Relay,
  link: Link,
  { key, connection, envelope }: Line,
  request: RpcRequest,
): Promise<Json> {
  const { method } = request;
  const params = outgoing(method, request.params, relay.current().config.upstream.forward?.meta, envelope);
  if (envelope) return connection.request({ method, params }, { signal: link.signal });
  const { result, handshake } = await connection.initialize(params, key);
  await link.remember?.(handshake);
  return result;
}

/** Where the gateway hides anything, lists change when its policy does. */
function introduced(greeting: Json, censor?: Censor): Json {
  if (!censor) return greeting;
  const capabilities = { ...Object(greeting.capabilities) };
  for (const list of ['tools', 'prompts', 'resources'])
    capabilities[list] &&= { ...capabilities[list], listChanged: true };
  const { instructions } = greeting;
  return {
    ...greeting,
    capabilities,
    instructions: typeof instructions === 'string' ? censor.text(instructions) : undefined,
  };
}
