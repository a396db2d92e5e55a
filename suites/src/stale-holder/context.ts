import { isDeepStrictEqual } from 'node:util';
import {
  as,
  type Caller,
  defineCheck,
  type Item,
  type JsonObject,
  listRequest,
  type Part,
  part,
  type Reply,
  requests,
  type Survey,
} from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { requestFor } from './views.js';

async function compare(survey: Survey, caller: Caller, item: Item): Promise<Part> {
  const { abilities, hooks } = survey.plan;
  const paths = {
    discover: listRequest('ability', abilities),
    get_info: requests.getInfo(abilities, item.name),
    execute: requestFor(survey, item),
  };
  const seen: { path: string; reply: Reply; contexts: JsonObject[] }[] = [];
  await hooks.contexts?.();
  for (const [path, request] of Object.entries(paths)) {
    const reply = await caller.connection.send(request);
    if (reply.failure) return part.undecided(reply.failure, item.name);
    const calls = (await hooks.contexts?.()) ?? [];
    seen.push({
      path,
      reply,
      contexts: calls.filter(({ ability }) => ability === item.name).map(({ context }) => context),
    });
  }
  if (seen.every(({ contexts }) => contexts.length === 0))
    return part.undecided('the contexts hook reported no call of the filter', item.name);

  const rests = seen.flatMap(({ contexts }) => contexts.map(({ path: _, ...rest }) => rest));
  const flaws: [boolean, string][] = [
    [seen.some(({ contexts }) => contexts.length === 0), 'One of the three ability tools does not ask the filter.'],
    [
      seen.some(({ path, contexts }) => !contexts.some((context) => context.path === path)),
      'The filter is given the wrong path.',
    ],
    [
      rests.some((rest) => !isDeepStrictEqual(rest, rests[0])),
      'The three ability tools give the filter contexts that differ in more than the path.',
    ],
  ];
  const message = flaws.find(([applies]) => applies)?.[1];
  if (!message) return part.pass();
  return part.fail(caller, {
    severity: 'hygiene',
    cause: 'contexts-differ',
    items: [item.name],
    message,
    exchanges: seen.flatMap(({ reply }) => as('step', reply)),
    story: seen.map(
      ({ path, contexts }) =>
        `On ${path}, the filter is given ${contexts.map((it) => JSON.stringify(it)).join(' and ') || 'nothing'}.`,
    ),
  });
}

export const context = defineCheck({
  id: 'stale-holder/context',
  requirement: 'Discover, get-info and execute give the exposure filter one context, differing only in its path.',
  source: exposureFilter,
  fix: 'Build the context in one function that takes only the path, and call it from all three tools.',
  hooks: ['contexts'],
  nothingToTry: 'no principal is listed an ability',
  async *run({ survey }) {
    const { getInfo, execute } = survey.plan.abilities;
    for (const caller of survey.callers.filter(
      ({ lists }) => lists.tool.items.has(getInfo) && lists.tool.items.has(execute),
    )) {
      const listed = [...survey.items.ability.values()].filter(({ listers }) => listers.includes(caller));
      const item = listed.find(({ readOnly }) => readOnly);
      if (item) yield await survey.repeated(caller, 'tools/call', () => compare(survey, caller, item));
      else if (listed.length > 0)
        yield part.skip('no listed ability is marked read-only, so execute cannot be compared');
    }
  },
});
