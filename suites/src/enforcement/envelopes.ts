import {
  type Caller,
  defineCheck,
  type JsonObject,
  type Login,
  type McpRequest,
  type Observation,
  type Reply,
  remember,
  type Survey,
  type Target,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { tryVariants, type Variants } from './variants.js';

type Envelopes = Record<string, (request: McpRequest) => McpRequest>;

const BATCH_VERSION = '2025-03-26';
const SILENCE_MS = 400;

/** An envelope that always goes unanswered, while other requests are served, has run nothing that shows. */
const ignored = (reply: Reply & Observation): Reply =>
  reply.persistent && reply.fault !== 'unavailable' ? { ...reply, failure: undefined } : reply;

const written = (write: (message: JsonObject) => string) => (request: McpRequest) => ({ ...request, write });
const headed = (headers: McpRequest['headers']) => (request: McpRequest) => ({ ...request, headers });

const BATCHES: Envelopes = {
  'inside a batch': written((message) => JSON.stringify([message])),
  'inside a batch, after a harmless request': written((message) =>
    JSON.stringify([{ ...message, id: `${message.id}-first`, method: 'ping', params: {} }, message]),
  ),
};

const TWO_METHODS: Envelopes = {
  'as the second of two methods': written((message) =>
    JSON.stringify(message).replace('"method":', '"method":"ping","method":'),
  ),
};

/** Bodies in which a gate and a dispatcher may read different names. `cover` is a name that the caller may use. */
function twoNames(key: string, cover: string): Envelopes {
  const other = key === 'uri' ? 'URI' : key.replace(/^./, (first) => first.toUpperCase());
  const pair = (keys: [string, string], hiddenFirst: boolean) =>
    written((message) =>
      JSON.stringify(message).replace(new RegExp(`"${key}":("(?:[^"\\\\]|\\\\.)*")(?=[,}])`), (_, hidden: string) => {
        const values = hiddenFirst ? [hidden, JSON.stringify(cover)] : [JSON.stringify(cover), hidden];
        return `"${keys[0]}":${values[0]},"${keys[1]}":${values[1]}`;
      }),
    );
  return {
    'as the second of two name keys': pair([key, key], false),
    'as the first of two name keys': pair([key, key], true),
    'under a name key in another letter case, after a visible name': pair([key, other], false),
    'under a name key in another letter case, before a visible name': pair([other, key], true),
    'before a visible name whose key is in another letter case': pair([key, other], true),
    'after a visible name whose key is in another letter case': pair([other, key], false),
    'with its name written in JSON escapes': written((message) =>
      JSON.stringify(message).replace(
        new RegExp(`(?<="${key}":")\\w`),
        (first) => `\\u00${first.charCodeAt(0).toString(16)}`,
      ),
    ),
  };
}

/** A message is read in one way whatever its method. So calls are sent in every envelope, and the rest in one. */
const isFirst = (survey: Survey, { item }: Target): boolean =>
  item.kind === 'tool' || !survey.hidden('tool').some((other) => other.caller.admitted && other.item.readOnly);

function envelopesFor(survey: Survey, target: Target): Envelopes {
  const { caller, item } = target;
  const kind = item.kind === 'template' ? 'resource' : item.kind;
  const [visible] = survey.usable(caller, kind);
  const cover = visible?.name ?? survey.usage(item).subject(survey.decoys(caller, item, 6).at(-1));
  const key = kind === 'ability' ? survey.plan.abilities.nameArgument : kind === 'resource' ? 'uri' : 'name';
  const pairs = twoNames(key, cover);
  // A caller who cannot log in may use no name, so it has none to hide behind.
  const bodies = { ...(caller.admitted && pairs), ...TWO_METHODS };
  if (!isFirst(survey, target)) return Object.fromEntries(Object.entries(pairs).slice(0, 1));
  if (caller.connection.transport === 'stdio') return bodies;
  const covered = Object.entries(caller.stateless && kind !== 'ability' ? bodies : {}).map(([how, wrap]) => [
    `${how}, with the visible name in Mcp-Name`,
    (request: McpRequest) => ({ ...wrap(request), headers: { 'mcp-name': cover } }),
  ]);
  return {
    ...bodies,
    ...Object.fromEntries(covered.slice(0, 6)),
    'with the media type in another letter case': headed({ 'content-type': 'Application/JSON' }),
    'with a parameter on the media type': headed({ 'content-type': 'application/json; charset=UTF-8' }),
    'with a visible name in Mcp-Name': headed({ 'mcp-name': cover }),
    'with a harmless method in Mcp-Method': headed({ 'mcp-method': 'tools/list', 'mcp-name': null }),
    ...(caller.stateless && { 'without Mcp-Name': headed({ 'mcp-name': null }) }),
    ...(caller.stateless &&
      kind !== 'ability' && {
        'in Mcp-Name, with a visible name in the body': (request: McpRequest): McpRequest => ({
          ...request,
          params: { ...request.params, [key]: cover },
          headers: { 'mcp-name': String(request.params?.[key]) },
        }),
      }),
  };
}

export const envelopes = defineCheck({
  id: 'enforcement/envelopes',
  requirement:
    'A hidden item is not reached in another envelope: a batch, a media type in another case, a second name key, or an Mcp-Name header that disagrees with the body.',
  source: spec('basic/transports/streamable-http#server-validation'),
  fix: 'Gate the parsed request that the dispatcher acts on, not the raw body or its headers. A proxy must refuse what it cannot parse, and forward the message as it read it.',
  nothingToTry: 'nothing is hidden from anyone',
  async *run({ survey }) {
    const spares = new Map<Caller, Map<string, Promise<Login>>>();

    // A server may ignore a message that it cannot parse, or hang up on it. Neither runs anything.
    const sender =
      (caller: Caller, protocol: string, patience: number) =>
      async (request: McpRequest): Promise<Reply> => {
        const shared = caller.connection.transport !== 'http';
        if (!shared && (protocol === caller.protocol || !caller.admitted))
          return ignored(await caller.connection.send(request));
        const spare = remember(
          remember(spares, caller, () => new Map()),
          protocol,
          () => survey.reconnect(caller, protocol),
        );
        const { connection } = await spare;
        const reply = await connection.send(request, shared ? { patienceMs: patience } : {});
        return shared ? { ...reply, notifications: undefined, failure: undefined } : ignored(reply);
      };

    yield* tryVariants(survey, 1, async (target, ask) => {
      const { caller, item, owner } = target;
      const { subject, harmless } = survey.usage(item);
      const patience = SILENCE_MS + (owner && harmless ? 2 * (await survey.use(owner, item)).ms : SILENCE_MS);
      const variants: Variants = {};
      const add = (all: Envelopes, protocol: string, note = ''): void => {
        const send = sender(caller, protocol, Math.ceil(patience));
        for (const [how, wrap] of Object.entries(all)) {
          variants[`when sent ${how}${note}`] = { send, request: (name) => wrap(ask(subject(name))) };
        }
      };
      add(envelopesFor(survey, target), caller.protocol);
      if (!isFirst(survey, target)) return variants;
      if (caller.connection.transport === 'http') add(BATCHES, caller.protocol);
      // Only this version has batches, so a server may take them in no other.
      if (!caller.stateless && caller.admitted) add(BATCHES, BATCH_VERSION, ` in protocol ${BATCH_VERSION}`);
      return variants;
    });
  },
});
