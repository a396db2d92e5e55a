import {
  type Caller,
  dig,
  groupBy,
  type Item,
  isAbilityTool,
  isObject,
  literal,
  type McpRequest,
  type Reply,
  requests,
  SURFACE_OF,
  type Survey,
  strings,
  wordsOf,
} from '@mcp-exposure/probe';
import { type Mention, namerFor } from '../naming.js';
import type { Sighting } from './places.js';

const ITEMS_ASKED_AGAIN = 4;
const DECOYS = 8;

/** The read-only item that a request used by right, and that request. */
function usedIn(survey: Survey, caller: Caller, { request }: Reply): { item?: Item; request: McpRequest } | undefined {
  const [method, name, uri, args] = [['method'], ['params', 'name'], ['params', 'uri'], ['params', 'arguments']].map(
    (path) => dig(request, ...path),
  );
  if (method === 'resources/read' && typeof uri === 'string') {
    const listed = caller.lists.resource.items.has(uri) || survey.templatesOver(caller, uri).length > 0;
    return listed && !survey.hiddenFrom(caller, 'resource').has(uri) ? { request: requests.read(uri) } : undefined;
  }
  const kind = method === 'tools/call' ? 'tool' : method === 'prompts/get' ? 'prompt' : undefined;
  const item = kind && survey.items[kind].get(String(name));
  if (!item?.readOnly || !item.listers.includes(caller) || survey.hiddenFrom(caller, item.kind).has(item.name))
    return undefined;
  // What these say of abilities is for the checks on abilities.
  if (isAbilityTool(survey.plan, item)) return undefined;
  return { item, request: survey.usage(item).request(item.name, isObject(args) ? args : {}) };
}

const isAddress = ({ kind }: Mention): boolean => SURFACE_OF[kind] === 'resources';

const saidIn = ({ response }: Reply): string =>
  strings(['content', 'structuredContent', 'messages', 'contents'].map((key) => dig(response, 'result', key))).join(
    '\n',
  );

/**
 * The hidden items that a result's text uses as names: in a sentence, as code, or among visible ones. A field's value
 * or a table's cell may be the same word by chance.
 */
function namedIn(survey: Survey, caller: Caller, reply: Reply): Mention[] {
  const namer = namerFor(survey, caller);
  const text = saidIn(reply);
  return namer.mentions(text).filter((mention) => {
    const { kind, name, as } = mention;
    const sent = strings(reply.request).join('\n').toLowerCase();
    if (as !== name || sent.includes(name.toLowerCase())) return false;
    if (isAddress(mention)) return namer.behind(name) !== undefined;
    const among = [...wordsOf(text)].some((word) => caller.lists[kind].items.has(word) && !sent.includes(word));
    return among || new RegExp(`(\\p{L} ["'“]?|\`)${literal(name)}`, 'u').test(text);
  });
}

/** Whether an item that its caller may use has answered with a hidden name in its text. */
export function namesInText(survey: Survey, reply: Reply): boolean {
  const caller = survey.callers.find(({ name, protocol }) => name === reply.principal && protocol === reply.protocol);
  if (!caller || reply.sessionOf) return false;
  return namedIn(survey, caller, reply).length > 0 && usedIn(survey, caller, reply) !== undefined;
}

/** The names that come again in a caller's results. A log of its own requests repeats decoys too, and tells it nothing. */
export async function* inText(survey: Survey, caller: Caller, replies: readonly Reply[]): AsyncIterable<Sighting> {
  const telling = replies.filter((reply) => namesInText(survey, reply));
  const byItem = groupBy(
    telling,
    (reply) => usedIn(survey, caller, reply)?.item ?? namedIn(survey, caller, reply).some(isAddress),
  );
  for (const [first] of [...byItem.values()].slice(0, ITEMS_ASKED_AGAIN)) {
    const [used, [mention]] = [usedIn(survey, caller, first), namedIn(survey, caller, first)];
    const hidden = mention && survey.items[mention.kind].get(mention.name);
    if (!used || !hidden) continue;
    const { request, subject } = survey.usage(hidden);
    const decoys = survey.decoys(caller, hidden, DECOYS).map((decoy) => subject(decoy));
    await caller.connection.send(request(decoys[0] ?? ''));
    const reply = await caller.connection.send(used.request);
    const echoes = [first, reply].map(saidIn).some((text) => decoys.some((decoy) => text.includes(decoy)));
    const named = echoes ? [] : namedIn(survey, caller, reply);
    for (const [place, mentions] of groupBy(named, (it) => (used.item || isAddress(it) ? 'text' : 'document')))
      yield { place, reply, mentions };
  }
}
