// Compiled, never run, by packaging.test.ts.
import { content, createRegistry } from '@mcp-exposure/adapter';
import { z } from 'zod';

const registry = createRegistry();
const base = { name: 'a/b', description: '' };

registry.ability({
  ...base,
  input: z.object({ id: z.int(), note: z.string().default('') }),
  output: z.object({ text: z.string() }),
  permission: ({ id }) => id > 0,
  confirm: ({ note }) => note.length,
  handler: async ({ id, note }) => ({ text: id.toFixed() + note.trim() }),
});

registry.ability({
  ...base,
  input: {
    type: 'object',
    properties: { level: { enum: [0, 1] }, tags: { type: 'array', items: { type: 'string' } } },
    required: ['level'],
  },
  handler({ level, tags }) {
    // @ts-expect-error: it is optional
    tags.join();
    return content([{ type: 'text', text: `${level satisfies 0 | 1} ${tags?.[0]?.trim()}` }]);
  },
});

// @ts-expect-error: there is no such argument
registry.ability({ ...base, input: z.object({ id: z.int() }), handler: ({ slug }) => slug });
// @ts-expect-error: the result breaks the output schema
registry.ability({ ...base, output: z.object({ text: z.string() }), handler: () => ({ text: 1 }) });

registry.prompt({
  name: 'p',
  arguments: { a: { required: true, complete: (typed) => [typed.trim()] }, b: {} },
  // @ts-expect-error: b is optional
  handler: ({ a, b }) => a.trim().concat(b),
});
registry.prompt({
  name: 'p',
  arguments: { a: { required: true, complete: (typed) => [typed] } },
  handler: ({ a }) => a,
});

registry.template({ uriTemplate: 'app://{a}/{+b}', name: 't', handler: ({ a, b }) => a.concat(b) });
// @ts-expect-error: there is no such variable
registry.template({ uriTemplate: 'app://{a}', name: 't', handler: ({ b }) => b });
