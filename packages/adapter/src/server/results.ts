import { Content, type ContentBlock } from './registry/content.js';

/** What an ability gave, before it is shaped for a direct call or for the execute tool. */
export interface Returned {
  data?: unknown;
  blocks?: readonly ContentBlock[];
  /** The handler's own `{ isError: true, content }`, which goes out as it is. */
  failure?: object;
}

export function readReturned(returned: unknown): Returned {
  if (returned instanceof Content) return { data: returned.data, blocks: returned.blocks };
  const { isError, content, structuredContent, _meta } = Object(returned);
  if (isError !== true || content === undefined) return { data: returned };
  return {
    failure: { content: Array.isArray(content) ? content : textOf(content), structuredContent, _meta, isError },
  };
}

function textOf(data: unknown): { type: 'text'; text: string }[] {
  const text = typeof data === 'string' ? data : JSON.stringify(data);
  return text === undefined ? [] : [{ type: 'text', text }];
}

/** The result of a direct call. `wraps` puts its data under `result`. */
export function toResult({ data, blocks, failure }: Returned, { wraps }: { wraps: boolean }): object {
  if (failure) return failure;
  const content = textOf(data);
  // Parsed back, so that dates and class instances are what the wire would make of them.
  const json = typeof data === 'string' || !content[0] ? data : JSON.parse(content[0].text);
  const isObject = typeof json === 'object' && json !== null && !Array.isArray(json);
  return {
    content: blocks ?? content,
    ...(wraps ? { structuredContent: { result: json ?? null } } : isObject && { structuredContent: json }),
    isError: false,
  };
}

/** The result of the execute tool: WordPress's envelope, and then the blocks, which a model cannot see inside JSON. */
export function toExecuted({ data, blocks, failure }: Returned): object {
  const readable = blocks?.filter((block) => !('data' in block || ('resource' in block && 'blob' in block.resource)));
  const envelope = { success: true, data: data ?? readable ?? null };
  return toResult({ data: envelope, blocks: blocks && [...textOf(envelope), ...blocks], failure }, { wraps: false });
}
