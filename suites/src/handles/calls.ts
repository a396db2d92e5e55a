import { type Caller, groupBy, type Item, type McpRequest, type Reply, type Survey, sample } from '@mcp-exposure/probe';

const TOOLS_CALLED = 8;
const LIKELY_CALLED = 4;

/** A plain call of a tool that changes nothing, and what it gave. */
export interface Call {
  item: Item;
  request: McpRequest;
  reply: Reply;
}

export const toolsOf = (survey: Survey, caller: Caller): Item[] =>
  [...caller.lists.tool.items.keys()].flatMap((name) => survey.items.tool.get(name) ?? []);

export function requestFor(survey: Survey, item: Item): McpRequest {
  const { request, subject } = survey.usage(item);
  return request(subject());
}

/**
 * A caller's plain calls, which show what hands out handles: all that the run has made, those that look `likely`,
 * and at least a sample.
 */
export function callsOf(survey: Survey, caller: Caller, likely?: (item: Item) => boolean): Promise<Call[]> {
  const usable = survey.usable(caller, 'tool');
  const chosen = sample(likely ? usable.filter(likely) : [], LIKELY_CALLED, survey.plan.seed);
  const byUse = groupBy(usable, (item) => survey.used(caller, item) || chosen.includes(item));
  const [called = [], others = []] = [byUse.get(true), byUse.get(false)];
  return Promise.all(
    [...called, ...sample(others, Math.max(TOOLS_CALLED - called.length, 0), survey.plan.seed)].map(async (item) => ({
      item,
      request: requestFor(survey, item),
      reply: await survey.use(caller, item),
    })),
  );
}

export const withParams = (request: McpRequest, more: object): McpRequest => ({
  ...request,
  params: { ...request.params, ...more },
});
