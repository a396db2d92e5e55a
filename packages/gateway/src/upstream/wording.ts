import type { Json, Message } from './transport.js';

type Failure = NonNullable<Message['error']>;
export type Reword = (text: string) => string;

const NOTHING_LEFT = 'The request failed.';

/** Data is not prose, so it stays whole or goes whole. */
function intact<T>(data: T, reword: Reword): T | undefined {
  const text = JSON.stringify(data) ?? '';
  return reword(text) === text ? data : undefined;
}

export function rewordError({ code, message, data }: Failure, reword: Reword): Failure {
  return { code, message: reword(message) || NOTHING_LEFT, data: intact(data, reword) };
}

export function rewordLog(params: Json, reword: Reword): Json {
  const { data } = params;
  const kept = typeof data === 'string' ? reword(data) : intact(data, reword);
  return kept === data ? params : { ...params, data: kept || NOTHING_LEFT };
}

/** Whether a result is a tool's error, or a task that ended in either kind of error. */
export const tellsOfFailure = ({ isError, taskId, status, result }: Json): boolean =>
  isError === true || (taskId !== undefined && (status === 'failed' || Object(result).isError === true));

/** Changes what such a result says. */
export function rewordResult(failed: Json, reword: Reword): Json {
  const { content, structuredContent, statusMessage, error, result } = failed;
  const reworded = (holder: Json, key: string): Json =>
    typeof holder?.[key] === 'string' && holder[key]
      ? { ...holder, [key]: reword(holder[key]) || NOTHING_LEFT }
      : holder;
  return {
    ...(statusMessage ? reworded(failed, 'statusMessage') : failed),
    ...(Array.isArray(content) && { content: content.map((block) => reworded(block, 'text')) }),
    ...(structuredContent !== undefined && { structuredContent: intact(structuredContent, reword) }),
    ...(typeof Object(error).message === 'string' && { error: rewordError(error as Failure, reword) }),
    ...(Object(result).isError === true && { result: rewordResult(result as Json, reword) }),
  };
}
