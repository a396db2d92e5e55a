import { z } from 'zod';

/** The tools that every server in the benchmark offers. A viewer may see three in four, and an admin all. */
export interface Tool {
  name: string;
  description: string;
  restricted: boolean;
  input: z.ZodObject;
}

export const annotations = { readOnlyHint: true };
export const info = { name: 'bench', version: '1.0.0' } as const;
export const ARGUMENTS = { query: 'tea', limit: 5 };

export const toolName = (index: number): string => `shop-find-${String(index).padStart(5, '0')}`;

export function makeTools(count: number): Tool[] {
  return Array.from({ length: count }, (_, index) => ({
    name: toolName(index),
    description: `Finds the records of collection ${index} that match a query, newest first.`,
    restricted: index % 4 === 3,
    input: z.object({
      query: z.string().describe(`What to look for in collection ${index}`),
      limit: z.number().max(100).optional(),
      order: z.enum(['newest', 'oldest']).optional(),
    }),
  }));
}

/** The token is the caller's name, such as `admin` or `viewer-17`. */
export function callerOf(authorization: string | null | undefined): string | undefined {
  return /^Bearer ((?:admin|viewer)(?:-\d+)?)$/.exec(authorization ?? '')?.[1];
}

export function maySee(caller: string | undefined, restricted: boolean): boolean {
  return !restricted || caller?.startsWith('admin') === true;
}

export function authenticate({ headers }: { headers: Pick<Headers, 'get'> }): { id: string } | undefined {
  const id = callerOf(headers.get('authorization'));
  return id === undefined ? undefined : { id };
}

export function resultOf({ query }: Record<string, unknown>): { content: [{ type: 'text'; text: string }] } {
  return { content: [{ type: 'text', text: `Found ${query}` }] };
}

/** What a hand-written server lists, converted once. */
export function listed({ name, description, input }: Tool): {
  name: string;
  description: string;
  annotations: typeof annotations;
  inputSchema: { type: 'object' };
} {
  return { name, description, annotations, inputSchema: { ...z.toJSONSchema(input, { io: 'input' }), type: 'object' } };
}
