import { readFileSync } from 'node:fs';
import { INVALID_PARAMS, RpcError } from '@mcp-exposure/adapter/filter';
import { type Json, META, type Params } from '../upstream/transport.js';

export const { version: VERSION }: { version: string } = JSON.parse(
  readFileSync(new URL('../../package.json', import.meta.url), 'utf8'),
);
/** A client's name for itself is a claim, so the upstream gets the gateway's. */
export const CLIENT_INFO = { name: 'mcp-exposure-gateway', version: VERSION };

const ROUND = ['inputResponses', 'requestState'];
/** What each method takes. A server might read any other key in place of the one that was judged. */
const PARAMS = new Map(
  Object.entries({
    initialize: ['protocolVersion'],
    'server/discover': [],
    ping: [],
    'logging/setLevel': ['level'],
    'tools/call': ['name', 'arguments', 'task', ...ROUND],
    'prompts/get': ['name', 'arguments', ...ROUND],
    'resources/read': ['uri', ...ROUND],
    'resources/subscribe': ['uri'],
    'resources/unsubscribe': ['uri'],
    'subscriptions/listen': ['notifications'],
    'completion/complete': ['ref', 'argument', 'context'],
    'tasks/list': ['cursor'],
    'tasks/get': ['taskId'],
    'tasks/result': ['taskId'],
    'tasks/cancel': ['taskId'],
    'tasks/update': ['taskId', 'inputResponses'],
  }),
);
const JUDGED = ['name', 'uri', 'taskId'];
const LISTENS = ['toolsListChanged', 'promptsListChanged', 'resourcesListChanged', 'resourceSubscriptions', 'taskIds'];
const OWN_META = ['progressToken', `${META}protocolVersion`, `${META}logLevel`, `${META}related-task`];
const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
const MAX_DECLARATION = 16 * 1024;

function pick(value: unknown, keys: readonly string[]): Json {
  const picked: Json = {};
  for (const key of keys) if (Object.hasOwn(Object(value), key)) picked[key] = (value as Json)[key];
  return picked;
}

/** Those that the protocol and its official extensions define, and any that `more` names. */
function capabilitiesOf(declared: unknown, more: readonly string[]): Json {
  const { extensions, experimental } = Object(declared);
  const known = (all: unknown): string[] =>
    Object.keys(Object(all)).filter((key) => key.startsWith(META) || more.includes(key));
  const capabilities = {
    ...pick(declared, ['roots', 'sampling', 'elicitation', 'tasks']),
    ...(known(extensions).length > 0 && { extensions: pick(extensions, known(extensions)) }),
    ...(known(experimental).length > 0 && { experimental: pick(experimental, known(experimental)) }),
  };
  if (JSON.stringify(capabilities).length <= MAX_DECLARATION) return capabilities;
  throw new RpcError(INVALID_PARAMS, "The client's capabilities are larger than 16 KiB");
}

/** What a request of protocol 2026-07-28 says about its client, which the gateway's own requests must say too. */
export function envelopeOf(meta: Json = {}, more: readonly string[] = []): Json {
  return {
    [`${META}protocolVersion`]: meta[`${META}protocolVersion`],
    [`${META}clientInfo`]: CLIENT_INFO,
    [`${META}clientCapabilities`]: capabilitiesOf(meta[`${META}clientCapabilities`], more),
    ...pick(meta, more),
  };
}

/** The parameters that go upstream, written afresh. `more` is the config's `forward.meta`. */
export function outgoing(method: string, given: Params = {}, more: readonly string[] = [], envelope?: Json): Params {
  const lookalike = (key: string): boolean =>
    !JUDGED.includes(key) && [...JUDGED, '_meta'].some((judged) => judged.toUpperCase() === key.toUpperCase());
  const params: Params = pick(given, PARAMS.get(method) ?? Object.keys(given).filter((key) => !lookalike(key)));
  if (method === 'completion/complete') {
    const prompt = Object(given.ref).type === 'ref/prompt';
    params.ref = { type: prompt ? 'ref/prompt' : 'ref/resource', ...pick(given.ref, [prompt ? 'name' : 'uri']) };
  }
  if (method === 'subscriptions/listen') params.notifications = pick(given.notifications, LISTENS);
  if (method === 'initialize') {
    params.capabilities = capabilitiesOf(given.capabilities, more);
    params.clientInfo = more.includes(`${META}clientInfo`) ? given.clientInfo : CLIENT_INFO;
  }
  const parent = given._meta?.traceparent;
  const trace = typeof parent === 'string' && TRACEPARENT.test(parent) ? ['traceparent', 'tracestate'] : [];
  const meta = { ...pick(given._meta, [...OWN_META, ...trace, ...more]), ...envelope };
  return Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params;
}
