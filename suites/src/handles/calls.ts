import {
  type Caller,
  groupBy,
  type Item,
  type McpRequest,
  type Reply,
  type Survey,
  sample,
  tenancy,
} from '@mcp-exposure/probe';

const TOOLS_CALLED = 8;
const LIKELY_CALLED = 4;

/** A call of a tool that changes nothing, and what it gave. */
export interface Call {
  item: Item;
  request: McpRequest;
  reply: Reply;
}

export const toolsOf = (survey: Survey, caller: Caller): Item[] =>
  [...caller.lists.tool.items.keys()].flatMap((name) => survey.items.tool.get(name) ?? []);

/** A caller's request for a tool: about an object of its own, where the tool needs one. */
export const requestFor = async (survey: Survey, caller: Caller, item: Item): Promise<McpRequest> =>
  (await tenancy.ownCall(survey, caller, item)).request;

async function callOf(survey: Survey, caller: Caller, item: Item): Promise<Call> {
  const { request, reply } = await tenancy.ownCall(survey, caller, item);
  return { item, request, reply: reply ?? (await survey.ask(caller, request)) };
}

/**
 * A caller's calls, which show what hands out handles: all that the run has made, those that look `likely`, and at
 * least a sample.
 */
export function callsOf(survey: Survey, caller: Caller, likely?: (item: Item) => boolean): Promise<Call[]> {
  const usable = survey.usable(caller, 'tool');
  const chosen = sample(likely ? usable.filter(likely) : [], LIKELY_CALLED, survey.plan.seed);
  const byUse = groupBy(usable, (item) => survey.used(caller, item) || chosen.includes(item));
  const [called = [], others = []] = [byUse.get(true), byUse.get(false)];
  const more = sample(others, Math.max(TOOLS_CALLED - called.length, 0), survey.plan.seed);
  return Promise.all([...called, ...more].map((item) => callOf(survey, caller, item)));
}

export const withParams = (request: McpRequest, more: object): McpRequest => ({
  ...request,
  params: { ...request.params, ...more },
});
