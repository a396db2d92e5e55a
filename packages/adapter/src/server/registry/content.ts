/** The contents of a resource: text, or bytes in base64. */
export type ResourceContents = { uri: string; mimeType?: string } & ({ text: string } | { blob: string });

/** One block of a tool's result or a prompt's message, as MCP defines it. Bytes are in base64. */
export type ContentBlock = (
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: ResourceContents }
  | { type: 'resource_link'; uri: string; name: string; description?: string; mimeType?: string }
) & { annotations?: Record<string, unknown>; _meta?: Record<string, unknown> };

/** A failure that the caller gets as it is. No output schema applies to it. */
export interface ErrorResult {
  isError: true;
  content: readonly ContentBlock[];
}

/** A result made by {@link content}. It is a class so that no data from a caller can pass for one. */
export class Content {
  readonly #blocks: readonly ContentBlock[];
  /** The structured result, which the output schema checks. */
  readonly data: unknown;

  constructor(blocks: readonly ContentBlock[], data: unknown) {
    this.#blocks = blocks;
    this.data = data;
  }

  /** The blocks that the caller gets. */
  get blocks(): readonly ContentBlock[] {
    return this.#blocks;
  }
}

/** Returns content blocks from an ability, with the structured result if it has an output schema. */
export function content(blocks: readonly ContentBlock[], data?: unknown): Content {
  return new Content(blocks, data);
}
