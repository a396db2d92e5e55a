import {
  type Caller,
  dig,
  type Item,
  listRequest,
  type McpRequest,
  type Reply,
  remember,
  type SendOptions,
  type Survey,
  succeeded,
} from '@mcp-exposure/probe';
import { answers, doing, readable, requestFor } from './views.js';

/** A request, and the way that it ends. */
export interface Ending {
  how: 'success' | 'a tool error' | 'a protocol error' | 'a cancellation' | 'a dropped connection';
  /** For a story: "calls search". */
  does: string;
  request: McpRequest;
  options?: SendOptions;
  /** How long the request takes when it is left to finish. */
  ms: number;
}

const SLOW_MS = 3000;
const FAILING_TOOLS = 2;
const LONGEST_HEAD_START_MS = 25;

/** The safe call that gives the best chance of catching the server in mid-request. */
export async function slowest(survey: Survey, caller: Caller): Promise<Ending> {
  const timed = [...(await answers(survey, caller, 'tool'))].filter(
    ([, reply]) => succeeded(reply) && reply.ms < SLOW_MS,
  );
  const finalists = [];
  // The first timing was taken among other requests, so the slowest few run again alone.
  for (const [item] of timed.sort(([, a], [, b]) => b.ms - a.ms).slice(0, 2)) {
    const request = requestFor(survey, item);
    finalists.push({ does: doing(item), request, ms: (await caller.connection.send(request)).ms });
  }
  const [winner] = finalists.sort((a, b) => b.ms - a.ms);
  return {
    how: 'success',
    ...(winner ?? { does: 'lists the tools', request: listRequest('tool', survey.plan.abilities), ms: 0 }),
  };
}

async function findEndings(survey: Survey, caller: Caller): Promise<Ending[]> {
  const endings: Ending[] = [];
  const add = (does: string, request: McpRequest, reply: Reply): void => {
    const how = succeeded(reply) ? 'success' : dig(reply.response, 'result') ? 'a tool error' : 'a protocol error';
    if (!reply.failure && reply.ms < SLOW_MS) endings.push({ how, does, request, ms: reply.ms });
  };
  const attempt = async (does: string, request: McpRequest): Promise<void> =>
    add(does, request, await survey.ask(caller, request));
  const missing = (item: Item): Promise<void> =>
    attempt(
      `asks for a ${item.kind} that does not exist`,
      survey.usage(item).request(survey.decoys(caller, item, 1)[0] ?? ''),
    );

  const tools = [...(await answers(survey, caller, 'tool'))];
  const working = tools.filter(([, reply]) => succeeded(reply)).sort(([, a], [, b]) => a.ms - b.ms);
  const failing = tools.filter(([, reply]) => !succeeded(reply));
  for (const [item, reply] of [...working.slice(0, 1), ...failing.slice(0, FAILING_TOOLS)])
    add(doing(item), requestFor(survey, item), reply);
  const strict = tools.map(([item]) => item).find((item) => survey.usage(item).invalid.length > 0);
  if (strict) {
    const { request, invalid } = survey.usage(strict);
    await attempt(`${doing(strict)} with invalid arguments`, request(strict.name, invalid[0]));
  }
  for (const kind of ['tool', 'prompt', 'resource'] as const) {
    const [item] = readable(survey, caller, kind);
    if (item && kind !== 'tool') add(doing(item), requestFor(survey, item), await survey.use(caller, item));
    if (item && kind !== 'prompt') await missing(item);
  }
  const [page] = caller.lists.tool.pages;
  if (page) add('lists the tools', listRequest('tool', survey.plan.abilities), page.reply);
  const unknown = { method: 'qzx/wkjv' };
  add('sends an unknown method', unknown, await caller.connection.send(unknown, { patienceMs: SLOW_MS }));

  const slow = await slowest(survey, caller);
  const afterMs = Math.min(slow.ms / 2, LONGEST_HEAD_START_MS);
  endings.push({ ...slow, how: 'a cancellation', options: { interrupt: { by: 'cancel', afterMs } } });
  if (caller.connection.transport === 'http') {
    endings.push({ ...slow, how: 'a dropped connection', options: { interrupt: { by: 'drop', afterMs } } });
  }
  return endings;
}

const known = new WeakMap<Caller, Promise<Ending[]>>();

/** The ways in which a caller's requests can be made to end, with read-only items alone. */
export const endingsOf = (survey: Survey, caller: Caller): Promise<Ending[]> =>
  remember(known, caller, () => findEndings(survey, caller));

export const telling = (caller: Caller, { does, how }: Ending): string =>
  `${caller.name} ${does}, and that ends in ${how}.`;
