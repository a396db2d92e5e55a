import { dig, isObject, type JsonObject } from '../model/json.js';
import type { McpRequest } from './message.js';

/** The id of the tasks extension of 2026-07-28. */
export const TASKS = 'io.modelcontextprotocol/tasks';

/** Whether a tool can be called only as a task. */
export const needsTask = (definition: unknown): boolean => dig(definition, 'execution', 'taskSupport') === 'required';

/** The id of the task that an answer hands out, in either form. */
export function taskIdIn(response: unknown): string | undefined {
  const result = dig(response, 'result');
  const id = dig(dig(result, 'resultType') === 'task' ? result : dig(result, 'task'), 'taskId');
  return typeof id === 'string' ? id : undefined;
}

export const taskRequest = (verb: 'get' | 'result' | 'cancel', taskId: string): McpRequest => ({
  method: `tasks/${verb}`,
  params: { taskId },
});

/** A task's result as the plain call would have given it. */
export function withoutTaskMark(result: unknown): unknown {
  if (!isObject(result) || !isObject(result._meta)) return result;
  const { _meta, ...rest } = result;
  const { 'io.modelcontextprotocol/related-task': _, ...others } = _meta as JsonObject;
  return Object.keys(others).length > 0 ? { ...rest, _meta: others } : rest;
}
