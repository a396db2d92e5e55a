import type { Reply } from '@mcp-exposure/probe';
import { type Caller, dig, type Item, type JsonObject, type Survey, taskIdIn } from '@mcp-exposure/probe';
import { callsOf, requestFor, toolsOf } from './calls.js';
import type { Take } from './take.js';
import { resultOf } from './words.js';

const TOOLS_TRIED = 3;

/** A task that the kit has started. */
export interface Task {
  id: string;
  createdAt: unknown;
  /** Whether its tool only reads, so that it may be started again and cancelled. */
  harmless: boolean;
  created: Reply;
}

/** Whether a caller may ask for a tool to be run as a task, as in 2025-11-25. */
export const mayRunAsTask = ({ stateless, capabilities, lists }: Caller, { name }: Item): boolean =>
  !stateless &&
  dig(capabilities, 'tasks', 'requests', 'tools', 'call') !== undefined &&
  /^(optional|required)$/.test(String(dig(lists.tool.items.get(name), 'execution', 'taskSupport')));

/** Tools that may be called and that start a task, read-only ones first. With the extension, only a call shows which do. */
export async function taskTools(survey: Survey, owner: Caller): Promise<Item[] | undefined> {
  const tools = owner.stateless
    ? (owner.connection.offersTasks ? await callsOf(survey, owner) : []).flatMap(({ item, reply }) =>
        reply.task ? [item] : [],
      )
    : toolsOf(survey, owner).filter((item) => mayRunAsTask(owner, item) && survey.usage(item).calls === 'valid');
  const reading = tools.filter((item) => survey.usage(item).harmless);
  return tools.length > 0 ? (reading.length > 0 ? reading.slice(0, TOOLS_TRIED) : tools.slice(0, 1)) : undefined;
}

/** A function that starts a fresh task. A tool that writes is called once, and its task serves every take. */
export function taskMaker(survey: Survey, owner: Caller, tools: Item[]): (take: Take) => Promise<Task | undefined> {
  let written: Promise<Task | undefined> | undefined;
  async function start(item: Item, { ask }: Take): Promise<Task | undefined> {
    const request = { ...(await requestFor(survey, owner, item)), task: true };
    const created = await ask(owner.connection, request, { follow: false });
    const id = taskIdIn(created.response);
    const task: JsonObject = Object(dig(resultOf(created), 'task') ?? resultOf(created));
    return id === undefined
      ? undefined
      : { id, createdAt: task.createdAt, harmless: survey.usage(item).harmless, created };
  }
  return async (take) => {
    for (const item of tools) {
      if (!survey.usage(item).harmless) written ??= start(item, take);
      const task = await (written ?? start(item, take));
      if (task) return task;
    }
    return undefined;
  };
}
