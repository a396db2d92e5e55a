import { inputSchemaOf } from '../judge/disclosure.js';
import { toolEntries } from '../judge/entries.js';
import { propertiesOf } from '../make/arguments.js';
import { spaced } from '../make/slots.js';
import { groupBy, remember } from '../model/collections.js';
import { dig, type JsonObject } from '../model/json.js';
import { type FurtherTools, furtherTools, withTools } from '../survey/further-tools.js';
import { hintsOf } from '../survey/hints.js';
import type { Caller, Item, Target } from '../survey/model.js';
import { isAbilityTool } from '../survey/safety.js';
import type { McpRequest } from '../wire/message.js';
import { keep } from './memory.js';
import type { Survey } from './survey.js';

type Entries = Map<string, JsonObject>;

/** One caller's use of a search tool: what each query found. */
interface Search {
  caller: Caller;
  tool: Item;
  answers: Map<string, Entries>;
}

const SEARCHES_TRIED = 2;
/** A list this short may be all that stands in front of a catalogue. */
const SHORT_LIST = 4;
/** Searches cut their results to about this many. */
const SHORTEST_CUT = 3;
const MOST_QUERIES = 40;
/** After this many queries in a row that find nothing new, the search is taken to have no more. */
const PATIENCE = 12;
const MOST_RESULTS = 100;
const WORDS =
  `get list read search create update delete export admin user report status show view find set add remove send run
  account billing audit log data file config role key team order customer`.split(/\s+/);
/** Everything, for a search by substring or pattern, and then as much as one query can for a search by rank. */
const OPENERS = ['', 'e', WORDS.join(' ')];

/** The request that asks a search tool for as much as it gives on a query. */
export function searchRequest(survey: Survey, tool: Item, query: string): McpRequest {
  const { request, valid } = survey.usage(tool);
  const limits = propertiesOf(inputSchemaOf(tool.definition))
    .filter(
      ([name, schema]) => /\b(limit|max|top)\b/.test(spaced(name)) && /integer|number/.test(`${dig(schema, 'type')}`),
    )
    .map(([name, schema]) => [name, Math.min(MOST_RESULTS, Number(dig(schema, 'maximum') ?? Infinity))]);
  return request(tool.name, { ...valid, ...Object.fromEntries(limits), ...hintsOf(tool).slot?.fill(query) });
}

const listedTo = ({ items }: Survey, caller: Caller): Item[] =>
  [...items.tool.values()].filter(({ listers }) => listers.includes(caller));

/** With `wary`, it asks anew and a sentinel vouches for the answer, since a notice of trouble finds nothing too. */
async function find(survey: Survey, { caller, tool, answers }: Search, query: string, wary = false): Promise<Entries> {
  const known = answers.get(query);
  if (known && !wary) return known;
  answers.delete(query);
  const request = searchRequest(survey, tool, query);
  // Not through `ask`, which abridges a long answer.
  const reply = await caller.connection.send(wary ? survey.path.wary(request) : request);
  if (reply.failure) {
    survey.traffic.troubles.add(`for ${caller.name}, a search with ${tool.name} failed: ${reply.failure}`);
    return new Map();
  }
  keep(survey.memory, caller, request, reply);
  // Any record may have a name and a description. Without a schema, it is a tool only where one could be run by name.
  const vouched = hintsOf(tool).named && listedTo(survey, caller).some((item) => hintsOf(item).runs);
  const entries = [...toolEntries(reply)].filter(([, entry]) => entry.inputSchema || vouched);
  return remember(answers, query, () => new Map(entries));
}

const foundBy = ({ answers }: Search): Entries => new Map([...answers.values()].flatMap((entries) => [...entries]));

/** Asks for everything, and where the results are cut short goes on with common words and those of the tools found. */
async function explore(survey: Survey, search: Search): Promise<void> {
  const { slot } = hintsOf(search.tool);
  const { answers } = search;
  for (const query of slot ? OPENERS : ['']) if ((await find(survey, search, query)).size > 0) break;
  const unlisted = (): JsonObject[] =>
    [...foundBy(search)].flatMap(([name, entry]) => (survey.items.tool.get(name)?.listers.length ? [] : [entry]));
  const everything = answers.get('')?.size ?? 0;
  if (!slot || unlisted().length === 0 || (everything > 0 && everything < SHORTEST_CUT)) return;

  // A search by rank takes several words at once, and any other would look for the phrase.
  const wordsPerQuery = answers.size === OPENERS.length ? 3 : 1;
  const asked = new Set<string>();
  for (let fruitless = 0; answers.size < MOST_QUERIES && fruitless < PATIENCE; ) {
    const seen = ['name', 'description'].flatMap((key) =>
      unlisted().flatMap((entry) => spaced(String(entry[key] ?? '')).match(/\p{L}{4,}/gu) ?? []),
    );
    const found = foundBy(search);
    const words = [...new Set([...slot.choices, ...WORDS, ...seen])]
      .filter((word) => !asked.has(word) && !found.has(word) && !survey.items.tool.has(word))
      .slice(0, wordsPerQuery);
    if (words.length === 0) return;
    for (const word of words) asked.add(word);
    await find(survey, search, words.join(' '));
    fruitless = foundBy(search).size > found.size ? 0 : fruitless + 1;
  }
}

/** Whether a caller's search withholds a tool, and did not merely rank it too low. No query names a tool that writes. */
async function withholds(
  survey: Survey,
  own: Search,
  owners: Search,
  { name, readOnly, definition }: Item,
): Promise<boolean> {
  const lacks = async (query: string): Promise<boolean> =>
    !(await find(survey, own, query, true)).has(name) && own.answers.has(query);
  const roomy = ([query, theirs]: [string, Entries]): boolean =>
    theirs.has(name) && (own.answers.get(query)?.size ?? Infinity) < theirs.size;
  const [uncut] = [...owners.answers].find(roomy) ?? [];
  if (uncut !== undefined && (await lacks(uncut)) && roomy([uncut, await find(survey, owners, uncut)])) return true;
  const opening = /^[\p{L}\p{N} ]+/u.exec(String(definition?.description ?? ''))?.[0].trim();
  for (const query of readOnly ? [name] : [name.slice(0, -1), ...(opening ? [opening] : [])]) {
    if ((await find(survey, owners, query)).has(name)) return lacks(query);
  }
  return false;
}

function searchTools(survey: Survey, caller: Caller): Item[] {
  const listed = listedTo(survey, caller);
  const fronts = listed.length <= SHORT_LIST && listed.some((item) => hintsOf(item).slot?.carries);
  const maySearch = (item: Item): boolean => {
    const { looksUp, named, slot, runs, activates } = hintsOf(item);
    if (runs || activates || slot?.carries || isAbilityTool(survey.plan, item)) return false;
    return item.readOnly ? looksUp || fronts : looksUp && named && survey.usage(item).calls === 'valid';
  };
  return listed
    .filter(maySearch)
    .sort((a, b) => Number(hintsOf(b).named) - Number(hintsOf(a).named))
    .slice(0, SEARCHES_TRIED);
}

/** Behind a tool search every caller lists the same few tools. Its catalogue is then what the search gives it. */
export async function learnCatalogues(survey: Survey): Promise<FurtherTools> {
  const admitted = survey.callers.filter(({ admitted }) => admitted);
  const searches = new Map<Caller, Search>();
  for (const [caller] of groupBy(admitted, ({ principal }) => principal).values()) {
    for (const tool of searchTools(survey, caller)) {
      const search = { caller, tool, answers: new Map() };
      await explore(survey, search);
      if (foundBy(searches.get(caller) ?? search).size <= foundBy(search).size) searches.set(caller, search);
      if (foundBy(search).size > 0) break;
    }
  }
  const compare = (): [FurtherTools, Map<Caller, Search>] => {
    const views = new Map(
      [...searches.values()].map((search): [Caller, Search] => {
        const { tool } = search.caller.lists;
        return [withTools(search.caller, { ...tool, items: new Map([...foundBy(search), ...tool.items]) }), search];
      }),
    );
    return [furtherTools(survey.plan, survey.items, [...views.keys()]), views];
  };

  const [first, views] = compare();
  const withheld = new Set<string>();
  const keyOf = ({ caller, item }: Target): string => JSON.stringify([caller.name, item.name]);
  for (const target of first.hidden) {
    const [own, owners] = [views.get(target.caller), target.owner && views.get(target.owner)];
    if (own && owners && (await withholds(survey, own, owners, target.item))) withheld.add(keyOf(target));
  }
  // Those questions may have found a caller more of its tools.
  const [{ items, hidden }] = compare();
  return { items, hidden: hidden.filter((target) => target.declared || withheld.has(keyOf(target))) };
}
