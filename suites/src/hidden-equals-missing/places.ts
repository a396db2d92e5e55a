import {
  type Caller,
  dig,
  elements,
  isObject,
  KINDS,
  type McpRequest,
  members,
  type Reply,
  type Survey,
  strings,
  succeeded,
  textOf,
} from '@mcp-exposure/probe';
import type { Mention, Namer } from '../naming.js';

/** Hidden items that are named in one place. */
export interface Sighting {
  place: keyof typeof PLACES;
  /** The visible item whose list entry it is. */
  holder?: string;
  mentions: Mention[];
  reply: Reply;
}

export const PLACES = {
  instructions: 'The instructions name hidden items.',
  description: 'A description names hidden items.',
  link: 'A result links to a hidden resource.',
  embedding: 'A result holds a hidden resource.',
  text: "A result's text names hidden items.",
  document: "A resource's contents name hidden items.",
  meta: 'Hidden items are named in _meta.',
  skills: 'The skills methods show hidden items.',
  events: 'The list of events names hidden items.',
};

/** The strings under `_meta`, but for the protocol's own keys. */
const metaIn = (value: unknown): string[] =>
  members(value)
    .flatMap(([key, meta]) => (key === '_meta' && isObject(meta) ? Object.entries(meta) : []))
    .flatMap(([key, member]) => (key.startsWith('io.modelcontextprotocol/') ? [] : strings(member)));

function blocksOf({ response }: Reply): unknown[] {
  const result = dig(response, 'result');
  return [...elements(dig(result, 'content')), ...elements(dig(result, 'messages')).map((it) => dig(it, 'content'))];
}

const urisIn = (reply: Reply, ...path: string[]): string[] => strings(blocksOf(reply).map((it) => dig(it, ...path)));

/** Whether a reply has a place in which to name an item. Lists are read from the survey. */
export const mayMention = (reply: Reply): boolean =>
  !reply.sessionOf &&
  /\/(call|get|read)$/.test(String(dig(reply.request, 'method'))) &&
  [urisIn(reply, 'uri'), urisIn(reply, 'resource', 'uri'), metaIn(reply.response)].some(({ length }) => length > 0);

const inMeta = (value: unknown, namer: Namer): Mention[] =>
  metaIn(value).flatMap((text) => namer.behind(text) ?? namer.mentions(text));

/** What a result names in its links, its embedded resources and its `_meta`, unless its request did. */
export function inResult(reply: Reply, namer: Namer): Sighting[] {
  const sent = strings(dig(reply.request, 'params')).map((text) => text.toLowerCase());
  const fresh = (mentions: Mention[]): Mention[] =>
    mentions.filter(({ as }) => !sent.some((text) => text.includes(as.toLowerCase())));
  const behind = (uris: string[]): Mention[] => uris.flatMap((uri) => namer.behind(uri) ?? []);
  return [
    { place: 'link', reply, mentions: fresh(behind(urisIn(reply, 'uri'))) },
    { place: 'embedding', reply, mentions: behind(urisIn(reply, 'resource', 'uri')) },
    { place: 'meta', reply, mentions: fresh(inMeta(reply.response, namer)) },
  ];
}

/** What a caller's instructions and list entries name. */
export function* inLists(caller: Caller, namer: Namer): Iterable<Sighting> {
  yield { place: 'instructions', reply: caller.hello, mentions: namer.mentions(caller.instructions) };
  for (const { pages, items } of KINDS.map((kind) => caller.lists[kind])) {
    for (const { holder, reply } of pages.flatMap(({ names, reply }) => names.map((holder) => ({ holder, reply })))) {
      const texts = members(items.get(holder)).flatMap(([key, value]) => {
        // Any word may be among a list of choices. It is a name where the others are names too.
        const offersItems = key === 'enum' && strings(value).some((it) => caller.lists.tool.items.has(it));
        return offersItems || (/^(description|title)$/.test(key) && typeof value === 'string') ? strings(value) : [];
      });
      const described = namer.mentions(texts.join('\n'));
      const attached = inMeta(items.get(holder), namer);
      if (described.length > 0) yield { place: 'description', holder, reply, mentions: described };
      if (attached.length > 0) yield { place: 'meta', holder, reply, mentions: attached };
    }
  }
}

const MOST_PAGES = 10;
const SKILLS_ASKED = 3;

/** What the skills and events methods name, on a server that declares them. */
export async function* inExtensions(survey: Survey, caller: Caller, namer: Namer): AsyncIterable<Sighting> {
  const declared = members(caller.capabilities).map(([key]) => key.replace(/^.*\//, ''));
  const skills = [...survey.hiddenFrom(caller, 'resource')].filter((uri) => uri.endsWith('/SKILL.md'));
  const send = (request: McpRequest): Promise<Reply> => caller.connection.send(request);
  for (const place of ['skills', 'events'] as const) {
    if (!declared.includes(place) && !(place === 'skills' && skills.length > 0)) continue;
    let cursor: unknown;
    for (let page = 0; page < MOST_PAGES && (page === 0 || cursor); page++) {
      const reply = await send({ method: `${place}/list`, params: cursor ? { cursor } : {} });
      cursor = dig(reply.response, 'result', 'nextCursor');
      yield { place, reply, mentions: succeeded(reply) ? namer.mentions(textOf(reply)) : [] };
    }
  }
  for (const uri of skills.slice(0, SKILLS_ASKED)) {
    const reply = await send({ method: 'skills/get', params: { uri } });
    const shown = succeeded(reply) && members(reply.response).some(([key]) => key === 'frontmatter');
    yield { place: 'skills', reply, mentions: shown ? [namer.behind(uri) ?? []].flat() : [] };
  }
  if (!declared.includes('directoryRead')) return;
  for (const uri of new Set(skills.slice(0, SKILLS_ASKED).map((it) => it.replace(/\/SKILL\.md$/, '')))) {
    const reply = await send({ method: 'resources/directory/read', params: { uri } });
    yield { place: 'skills', reply, mentions: succeeded(reply) ? namer.mentions(textOf(reply)) : [] };
  }
}
