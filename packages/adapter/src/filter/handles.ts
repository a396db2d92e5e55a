import { INVALID_PARAMS, RpcError } from '../protocol/errors.js';
import type { Json } from '../protocol/methods.js';
import type { Caller } from './caller.js';
import { lookUp, notFound, type Target } from './names.js';

const RELATED_TASK = 'io.modelcontextprotocol/related-task';
const DAY_MS = 24 * 60 * 60_000;
const MAX_TASK_MS = 21 * DAY_MS;

/** Remembers that the task or request state in a result is this caller's, and what it was given for. */
export async function keepHandles(caller: Caller, target: Target, result: Json, state: boolean): Promise<void> {
  if (target.kind === 'task') return;
  const { taskId, ttl, ttlMs = ttl } = Object(result.resultType === 'task' ? result : result.task);
  if (typeof taskId === 'string') {
    const lifetime = typeof ttlMs === 'number' ? Math.min(Math.ceil(ttlMs) + DAY_MS, MAX_TASK_MS) : MAX_TASK_MS;
    await caller.handles('task').keep(taskId, { ...target }, lifetime);
  }
  if (state && typeof result.requestState === 'string') {
    await caller.handles('request-state').keep(stateKey(target, result.requestState));
  }
}

/** Throws unless the request state and the related task that a request brings are this caller's. */
export async function assertHandles(
  caller: Caller,
  target: Target | undefined,
  params: Json,
  state: boolean,
): Promise<void> {
  const related = Object(params._meta)[RELATED_TASK];
  if (related !== undefined && !(await ownsTask(caller, Object(related).taskId))) {
    throw notFound({ kind: 'task', name: '' }, false);
  }
  const { requestState } = params;
  if (!state || !target || requestState === undefined) return;
  if (!(await caller.handles('request-state').find(stateKey(target, requestState)))) {
    throw new RpcError(INVALID_PARAMS, 'Invalid or expired requestState', { reason: 'invalid_request_state' });
  }
}

export async function ownsTask(caller: Caller, name: unknown): Promise<boolean> {
  return typeof name === 'string' && (await lookUp(caller, { kind: 'task', name })).entry !== undefined;
}

function stateKey({ kind, name }: Target, state: unknown): string {
  return JSON.stringify([kind, name, state]);
}
