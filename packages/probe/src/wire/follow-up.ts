import { setTimeout as sleep } from 'node:timers/promises';
import { dig, isObject, type JsonObject } from '../model/json.js';
import type { Connection, Reply, Send, SendOptions } from './connection.js';
import { harmlessResponses } from './guise.js';
import { STATELESS } from './message.js';
import { taskIdIn, taskRequest, withoutTaskMark } from './tasks.js';
import type { Traffic } from './traffic.js';

const MAX_ROUNDS = 3;
const FIRST_POLL_MS = 20;
const POLL_MS = 2000;

/** Sees a request through to its result, where the first answer is a task or a question for the client. */
export function followingUp({ limits, signal }: Traffic, connection: Connection, send: Send): Send {
  /** The task's `result` or `error`, if it comes in time. */
  async function poll(taskId: string, { as }: SendOptions, deadline: number): Promise<JsonObject | undefined> {
    for (let delay = FIRST_POLL_MS; ; delay *= 4) {
      const task = dig((await send(taskRequest('get', taskId), { as, harmless: true })).response, 'result');
      if (!isObject(task)) return undefined;
      if (task.status === 'completed') return { result: task.result };
      if (task.status === 'failed') return { error: task.error };
      // Most tasks end at once, so the first few polls come early.
      const wait = delay < POLL_MS ? delay : Math.max(Number(task.pollIntervalMs) || 0, POLL_MS);
      if (task.status !== 'working' || performance.now() + wait > deadline) return undefined;
      await sleep(wait, undefined, { signal });
    }
  }

  async function block(taskId: string, { as }: SendOptions, patienceMs: number): Promise<JsonObject | undefined> {
    const request = taskRequest('result', taskId);
    const { fault, status = 200, response } = await send(request, { as, harmless: true, patienceMs });
    if (fault || status >= 300 || !isObject(response)) return undefined;
    return 'error' in response ? { error: response.error } : { result: withoutTaskMark(response.result) };
  }

  async function finish(created: Reply, task: string, options: SendOptions): Promise<Reply> {
    const { as, patienceMs = limits.requestMs } = options;
    const started = performance.now();
    const outcome = await (connection.protocol === STATELESS
      ? poll(task, options, started + patienceMs)
      : block(task, options, patienceMs));
    const reply = { ...created, task, ms: created.ms + performance.now() - started };
    if (outcome) return { ...reply, response: { jsonrpc: '2.0', id: dig(created.response, 'id'), ...outcome } };
    await send(taskRequest('cancel', task), { as, patienceMs });
    return { ...reply, fault: 'timeout', failure: 'the server started a task, and its result could not be fetched' };
  }

  return async (request, options = {}) => {
    let reply = await send(request, options);
    if (options.follow === false) return reply;
    const { capable } = request.guise ?? connection.guise;
    for (let round = 0; capable && round < MAX_ROUNDS; round++) {
      const result = dig(reply.response, 'result');
      if (reply.fault || dig(result, 'resultType') !== 'input_required' || !dig(result, 'inputRequests')) break;
      const answer = { inputResponses: harmlessResponses(result), requestState: dig(result, 'requestState') };
      reply = await send({ ...request, params: { ...request.params, ...answer } }, options);
    }
    const asked = request.method === 'tools/call' && (request.task || connection.protocol === STATELESS);
    const task = asked && !reply.fault ? taskIdIn(reply.response) : undefined;
    return task === undefined ? reply : finish(reply, task, options);
  };
}
