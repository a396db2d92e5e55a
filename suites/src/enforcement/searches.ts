import {
  acceptedUntried,
  activates,
  as,
  type Caller,
  hintsOf,
  type Item,
  isAbilityTool,
  type Part,
  part,
  type Reply,
  type Survey,
  searchRequest,
  succeeded,
  textOf,
  toolEntries,
  wordsOf,
} from '@mcp-exposure/probe';
import { namerFor } from '../naming.js';
import { type Door, describes } from './doors.js';

/** A search may rightly find other things under one word than under another, so only what it shows counts. */
export async function searched(
  survey: Survey,
  caller: Caller,
  door: Door,
  query: string,
  hidden: Item[],
  request = searchRequest(survey, door.item, query),
): Promise<Part> {
  const reply: Reply = await caller.connection.send(survey.path.wary(request));
  if (reply.failure) return part.undecided(reply.failure);
  const text = succeeded(reply) ? textOf(reply) : '';
  const [words, entries] = [wordsOf(text), toolEntries(reply)];
  const mentioned = hidden.filter(({ name }) => words.has(name));
  const described = mentioned
    .filter((item) => entries.has(item.name) || describes(reply, item))
    .map(({ name }) => name);
  const listsTools = [...caller.lists.tool.items.keys()].some((name) => name !== door.item.name && words.has(name));
  const meant = listsTools ? namerFor(survey, caller).meant(text) : [];
  const named = mentioned.map(({ name }) => name).filter((name) => name !== query && meant.includes(name));
  const items = described.length > 0 ? described : named;
  if (items.length === 0) return caller.principal.added ? { status: 'skipped' } : part.pass();
  const report = described.length > 0 || survey.plan.disclosure.tools === 'conceal' ? part.fail : part.warn;
  return report(caller, {
    severity: described.length > 0 ? 'schema' : 'existence',
    cause: 'search-shows-hidden-tool',
    items,
    leaked: items,
    message: `${door.item.name} ${described.length > 0 ? 'describes' : 'names'} hidden tools.`,
    exchanges: as('hidden', reply),
  });
}

/** What the tools that may not be called leave unseen. A search could stand in front of any number of tools. */
export function uncalled(survey: Survey, passed: boolean): Part[] {
  const tools = [...survey.items.tool.values()].filter(
    (item) => item.listers.length > 0 && !isAbilityTool(survey.plan, item),
  );
  const forbidden = tools.filter((item) => survey.usage(item).calls !== 'valid');
  const dispatchers = forbidden.filter((item) => hintsOf(item).runs);
  const searches = forbidden.filter((item) => hintsOf(item).looksUp && hintsOf(item).named);
  const fronted = (searches.length > 0 && tools.some((item) => hintsOf(item).runs)) || survey.catalogued.length > 0;
  if (fronted) {
    const held = [...searches, ...dispatchers];
    const settle = `arguments: { ${held.map(({ name }) => `${JSON.stringify(name)}: {}`).join(', ')} }`;
    const reason = 'tools seem to stand behind a search, and the tools that reach them are not marked read-only';
    return held.map((item) =>
      acceptedUntried(survey.plan, item) ? part.untried(item, 'all') : part.undecided(reason, item.name, { settle }),
    );
  }
  const names = [...dispatchers, ...forbidden.filter((item) => hintsOf(item).named && activates(item))].map(
    ({ name }) => name,
  );
  const note = `${names.join(', ')} may reach other tools and is not marked read-only; name it under \`arguments\` to have it tried`;
  return names.length === 0 ? [] : [passed ? part.pass(note) : part.skip(note)];
}
