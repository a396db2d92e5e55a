import { isDeepStrictEqual } from 'node:util';
import {
  as,
  type Caller,
  defineCheck,
  dig,
  type Item,
  inputSchemaOf,
  KINDS,
  type Kind,
  listRequest,
  type McpRequest,
  members,
  propertiesOf,
  type Reply,
  type Survey,
  succeeded,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { type Call, callsOf, withParams } from './calls.js';
import { type Leak, lend } from './lend.js';
import { type Holder, holding } from './strangers.js';
import type { Take } from './take.js';
import { ownersWords, resultOf, wordsIn } from './words.js';

const TOOLS_TRIED = 2;

// Names only choose what to try.
const CURSOR = /cursor|token|next|after|continu|marker|scroll|bookmark/i;
// In a sentence, the cursor is what follows such a word, and is no word itself.
const IN_PROSE = new RegExp(`(?:${CURSOR.source})\\w*(?=[\\s:="'\`*]{1,6}([\\w+/=.:~-]*[\\w=]))`, 'gi');
const OPAQUE = /\d|.[A-Z]/;

const leak = (stranger: Caller, items: string[], page: Reply, borrowed: Reply, list: boolean): Leak => ({
  stranger,
  cause: list ? 'list-cursor' : 'tool-cursor',
  circumstantial: !list,
  severity: list ? 'schema' : 'content',
  items,
  message: `A caller who presents another's cursor gets ${list ? 'items that are hidden from it' : "that caller's page"}.`,
  exchanges: [...as('step', page), ...as('hidden', borrowed)],
});

const pagedKinds = ({ lists }: Caller): Kind[] =>
  KINDS.filter((kind) => lists[kind].pages[0]?.cursor && kind !== 'ability');

async function turnList(
  survey: Survey,
  { owner, strangers }: Holder,
  kind: Kind,
  take: Take,
): Promise<Leak[] | string> {
  const { pages } = owner.lists[kind];
  const list = listRequest(kind, survey.plan.abilities);
  const leaks: Leak[] = [];
  let tried = false;
  for (const stranger of strangers) {
    const hidden = survey.hiddenFrom(stranger, kind);
    const at = pages.findIndex(({ names }, index) => index > 0 && names.some((name) => hidden.has(name)));
    if (at < 0 || !stranger.admitted) continue;
    tried = true;
    // The cursor is fetched afresh, since the survey's may be spent.
    let page = await take.ask(owner.connection, withParams(list, { cursor: pages[at - 2]?.cursor }));
    for (let turned = succeeded(page) ? at : 0; turned < at; turned++) {
      page = await take.ask(owner.connection, withParams(list, { cursor: dig(resultOf(page), 'nextCursor') }));
    }
    const cursor = dig(resultOf(page), 'nextCursor') ?? take.spoil(page);
    const borrowed = await take.ask(stranger.connection, withParams(list, { cursor }));
    const listed = members(resultOf(borrowed)).flatMap(([key, value]) =>
      /^(name|uri|uriTemplate)$/.test(key) ? [value] : [],
    );
    const items = pages[at]?.names.filter((name) => hidden.has(name) && listed.includes(name)) ?? [];
    if (items.length > 0) leaks.push(leak(stranger, items, page, borrowed, true));
  }
  return tried ? leaks : 'no later page holds anything hidden';
}

const placeIn = ({ definition }: Item): string | undefined =>
  propertiesOf(inputSchemaOf(definition)).find(([name]) => CURSOR.test(name))?.[0];

/** The request for the next page, if the tool's answer has a cursor and its schema has a place for one. */
function nextPage({ item, request }: Call, page: Reply): McpRequest | undefined {
  const texts = members(resultOf(page)).filter(([, value]) => typeof value === 'string' && value);
  const keyed = texts.flatMap(([key, value]) => (CURSOR.test(key) ? [String(value)] : []));
  const told = texts.flatMap(([, value]) => [...String(value).matchAll(IN_PROSE)].map(([, word = '']) => word));
  // A link is never passed on: fetching it may act.
  const cursor = [...keyed, ...told.filter((word) => OPAQUE.test(word)).reverse()].find(
    (value) => !value.includes('://'),
  );
  const name = placeIn(item);
  return name && cursor
    ? withParams(request, { arguments: { ...Object(request.params?.arguments), [name]: cursor } })
    : undefined;
}

async function turnTool({ owner, strangers }: Holder, call: Call, { ask, spoil }: Take): Promise<Leak[] | string> {
  const leaks: Leak[] = [];
  const able = strangers.filter(({ lists }) => lists.tool.items.has(call.item.name));
  for (const stranger of able) {
    const page = await ask(owner.connection, call.request);
    const next = nextPage(call, page) ?? spoil(page);
    const borrowed = await ask(stranger.connection, next);
    if (!succeeded(borrowed)) continue;
    const first = await ask(stranger.connection, call.request);
    const ownNext = nextPage(call, first);
    const own = [first, ...(ownNext ? [await ask(stranger.connection, ownNext)] : [])];
    if (own.some((reply) => isDeepStrictEqual(resultOf(reply), resultOf(borrowed)))) continue;
    const turn = async (): Promise<Reply> =>
      ask(owner.connection, nextPage(call, await ask(owner.connection, call.request)) ?? next);
    const controls = [await turn(), await turn()];
    // All of them, since a position in its own data may lead the stranger to rows that share a few words.
    // The cursor to the page after is made for whoever asks.
    const onward = controls.map((control) => nextPage(call, control)?.params);
    const words = ownersWords(controls, [borrowed.request, onward, ...own.map(resultOf)]);
    const held = wordsIn(resultOf(borrowed));
    if (words.length > 0 && words.every((word) => held.has(word)))
      leaks.push(leak(stranger, [call.item.name], page, borrowed, false));
  }
  return able.length > 0 ? leaks : 'no two callers list a tool that pages';
}

export const cursors = defineCheck({
  id: 'handles/cursors',
  requirement: "Another caller's cursor yields nothing of that caller's.",
  source: spec('server/utilities/pagination'),
  fix: "Let a cursor hold only a position, and apply it to the caller's own list; or sign the caller into it.",
  nothingToTry: 'no list or read-only tool hands out a cursor',
  async *run({ survey }) {
    for await (const [holder, kinds] of holding(survey, pagedKinds)) {
      for (const kind of kinds) yield* await lend(survey, holder, (take) => turnList(survey, holder, kind, take));
      const calls = await callsOf(survey, holder.owner, (item) => placeIn(item) !== undefined);
      const paged = calls.filter((call) => nextPage(call, call.reply));
      for (const call of paged.slice(0, TOOLS_TRIED))
        yield* await lend(survey, holder, (take) => turnTool(holder, call, take));
    }
  },
});
