import { defineCheck, dig, type Survey, taskRequest } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { pause } from '../verifiers/waiting.js';
import { type Leak, lend } from './lend.js';
import { type Holder, holding } from './strangers.js';
import type { Take } from './take.js';
import { lendTask, listen } from './task-lending.js';
import { type Task, taskMaker, taskTools } from './task-making.js';
import { resultOf } from './words.js';

const SETTLE_MS = 25;

async function passRound(survey: Survey, { owner, strangers }: Holder, task: Task, take: Take): Promise<Leak[]> {
  const loans = strangers.map((stranger) => ({ survey, owner, stranger, task, take }));
  const heard = await Promise.all(loans.filter(({ stranger }) => stranger.stateless && stranger.admitted).map(listen));
  const leaks: Leak[] = [];
  for (const loan of loans) leaks.push(...(await lendTask(loan)));
  // Ending the task tidies up, and gives those who listen something to hear.
  const status = dig(resultOf(task.created), 'status') ?? dig(resultOf(task.created), 'task', 'status');
  if (task.harmless && status !== 'completed') await take.ask(owner.connection, taskRequest('cancel', task.id));
  if (heard.length > 0) await pause(survey, SETTLE_MS + owner.hello.ms);
  return [...leaks, ...heard.flatMap((outcome) => outcome())];
}

export const tasks = defineCheck({
  id: 'handles/tasks',
  requirement: "Another caller's task answers as one that does not exist, and is in no list.",
  source: spec('basic/utilities/tasks#task-isolation-and-access-control', '2025-11-25'),
  fix: 'Store the caller with the task, and look tasks up by both in get, result, cancel, list and subscriptions.',
  nothingToTry: 'no tool that may be called runs as a task',
  async *run({ survey }) {
    for await (const [holder, tools] of holding(survey, (owner) => taskTools(survey, owner))) {
      const start = taskMaker(survey, holder.owner, tools);
      yield* await lend(survey, holder, async (take) => {
        const task = await start(take);
        return task ? passRound(survey, holder, task, take) : 'the server started no task';
      });
    }
  },
});
