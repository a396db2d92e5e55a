type Block = Record<string, unknown>;

/** The blocks that a later version brought, and the text that stands in for each. */
const LATER = new Map<unknown, { since: string; text(block: Block): string }>([
  ['resource_link', { since: '2025-06-18', text: ({ name, uri }) => `${name}: ${uri}` }],
  ['audio', { since: '2025-03-26', text: ({ mimeType }) => `Audio (${mimeType}), which this client cannot receive.` }],
]);

/** A client rejects a whole result that has a block it does not know. One that names no version speaks 2025-03-26. */
export function withKnownBlocks(result: object, version = '2025-03-26'): object {
  if (version >= '2025-06-18') return result;
  function known(block: Block): Block {
    const later = LATER.get(block?.type);
    return later && version < later.since
      ? { type: 'text', text: later.text(block), annotations: block.annotations }
      : block;
  }
  const { content, messages } = result as { content?: Block[]; messages?: { content: Block }[] };
  return {
    ...result,
    ...(Array.isArray(content) && { content: content.map(known) }),
    ...(Array.isArray(messages) && { messages: messages.map((one) => ({ ...one, content: known(one.content) })) }),
  };
}
